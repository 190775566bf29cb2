#include "scan/scan.hpp"

#include "model/files.hpp"
#include "scan/accounting.hpp"
#include "scan/class_reader.hpp"
#include "scan/constants.hpp"
#include "scan/include_cache.hpp"
#include "scan/include_walk.hpp"

#include <format>

namespace mainspring::codegen {
namespace {

void explain(Diagnostic& error) {
  const std::string& message = error.message;
  if (message.starts_with("misplaced attributes")) {
    error.note("a class's attributes go after the keyword, as in 'class [[component]] C'");
  }
  if (!message.ends_with("file not found")) return;
  if (message.starts_with("'stddef.h'") || message.starts_with("'stdarg.h'")) {
    error.note(std::format(
        "that is one of Clang's own headers: install those of {} (Debian's libclang-common-N-dev), "
        "or pass '-- -resource-dir DIR', where DIR holds include/stddef.h",
        parser_version()));
  } else if (message.contains(".mainspring.hpp'")) {
    error.note("that header may not be generated yet; include the one that it is generated from");
  } else {
    error.note("the scan needs the compiler's flags: pass -p BUILD_DIR, @FILE or '-- -I...'");
  }
}

class Scanner {
 public:
  Scanner(const ScanRequest& request, Sources& sources, Diagnostics& diagnostics)
      : request_(request),
        sources_(sources),
        diagnostics_(diagnostics),
        overlay_(request.user_namespaces),
        flags_(request.flags.for_clang()) {}

  Unit run() && {
    unit_.input = &sources_.load(request_.input);
    if (const auto text = unit_.input->text();
        text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
      throw Error(std::format("'{}' is in UTF-16, which compilers do not read; save it as UTF-8",
                              request_.input));
    }
    check_defines();
    prepare();
    const TranslationUnit parsed = parse_for_good();
    if (report_errors(parsed)) return std::move(unit_);

    // Faults in headers that hold neither the input's classes nor their bases are not its concern.
    Diagnostics anywhere;
    const FoundAnnotations found = read_annotations(parsed, overlay_, *unit_.input, anywhere);
    if (!found.constants.empty()) evaluate(found.constants, anywhere);
    read_classes(parsed, found, request_.components, unit_, diagnostics_);

    std::set<const Source*> relevant{unit_.input};
    for (const Class& type : unit_.storage) {
      relevant.insert(type.place.source);
      for (const Method& method : type.methods) {
        relevant.insert(method.place.source);
        for (const Annotation& annotation : method.annotations)
          relevant.insert(annotation.place.source);
      }
    }
    unit_.wrappers = request_.wrappers;
    for (const Source* source : relevant) {
      if (source != nullptr)
        unit_.unread.merge(unread_attributes(source->text(), request_.user_namespaces));
    }
    for (const Diagnostic& diagnostic : anywhere.all()) {
      if (relevant.contains(diagnostic.place.source)) diagnostics_.add(diagnostic);
    }
    account_for_marks(parsed, overlay_, found.attached, relevant, unit_.files_read, sources_,
                      diagnostics_);
    return std::move(unit_);
  }

 private:
  void check_defines() {
    for (const std::string& define : request_.flags.values_of("-D")) {
      if (overlay_.has_attributes(define)) {
        diagnostics_.error({}, std::format("-D{} holds an annotation, which cannot be read from a "
                                           "flag; define the macro in a header",
                                           define));
      }
    }
  }

  // What can be found without Clang saves a second parse.
  void prepare() {
    const std::string own_output = request_.output.empty()
                                       ? stem_of(request_.input) + ".mainspring.hpp"
                                       : name_of(request_.output);
    const IncludeWalk walk = walk_includes(*unit_.input, own_output, request_.flags, sources_);
    for (const Source* file : walk.project_files) overlay_.add(*file, false);
    for (const auto& [place, text] : walk.stand_ins) {
      overlay_.open(*place.source).edit(place.offset, place.length, text);
    }
    unit_.own_include = walk.own_include;

    // A class that `--component` names is looked for among the declarations that were parsed.
    if (request_.cache_folder.empty() || walk.system_includes.empty() ||
        !request_.components.empty()) {
      return;
    }
    precompiled_ =
        precompile(request_.cache_folder, walk.system_includes, flags_, overlay_, sources_);
  }

  TranslationUnit parse(Overlay& overlay) {
    std::vector<std::string> flags = flags_;
    if (precompiled_) flags.insert(flags.end(), {"-include-pch", precompiled_->path});
    if (unit_.own_include || &overlay != &overlay_) flags.emplace_back("-ferror-limit=0");
    return {request_.input, flags, TranslationUnit::Purpose::scan, overlay, sources_};
  }

  // Parses until every file that was read is respelt.
  TranslationUnit parse_all() {
    for (;;) {
      TranslationUnit parsed = parse(overlay_);
      unit_.files_read = precompiled_ ? precompiled_->files : std::vector<std::string>();
      bool is_stale = false;
      for (IncludedFile& file : parsed.included_files()) {
        is_stale |= overlay_.add(sources_.load(file.path), file.is_system);
        unit_.files_read.push_back(std::move(file.path));
      }
      if (!is_stale) return parsed;
    }
  }

  // Only the plain parse may fail, so that the cache can never be the cause of an error.
  TranslationUnit parse_for_good() {
    if (precompiled_) {
      try {
        if (TranslationUnit parsed = parse_all(); errors_of(parsed).empty()) return parsed;
        precompiled_.reset();
      } catch (const Error&) {
        precompiled_.reset();
      }
    }
    return parse_all();
  }

  [[nodiscard]] std::vector<ClangError> errors_of(const TranslationUnit& parsed) const {
    std::vector<ClangError> errors = parsed.errors();
    std::erase_if(errors, [&](const ClangError& error) {
      // The code below the generated header may use what that declares.
      const Place& place = error.diagnostic.place;
      if (unit_.own_include && place.source == unit_.input &&
          place.offset > unit_.own_include->offset) {
        return true;
      }
      // A macro for another's attribute may stand where `clang::annotate` cannot.
      const Overlay::Mark* mark = overlay_.mark_at(error.spelt_at);
      return mark != nullptr && mark->kind == AttributeKind::unknown;
    });
    return errors;
  }

  bool report_errors(const TranslationUnit& parsed) {
    std::vector<ClangError> errors = errors_of(parsed);
    for (auto& [spelt_at, diagnostic] : errors) {
      if (const Overlay::Mark* mark = overlay_.mark_at(spelt_at)) {
        report_misplaced(*mark, mark->site->in_macro ? diagnostic.place : mark->place(), overlay_,
                         diagnostics_);
      } else {
        explain(diagnostic);
        diagnostics_.add(std::move(diagnostic));
      }
    }
    if (!errors.empty() && !diagnostics_.failed()) diagnostics_.add(errors.front().diagnostic);
    return !errors.empty();
  }

  // The probes go into a copy, since the first parse still maps its places through the original.
  void evaluate(std::span<const Constant> constants, Diagnostics& diagnostics) {
    Overlay probed = overlay_;
    inject_probes(constants, probed, *unit_.input);
    read_probes(constants, parse(probed), diagnostics);
  }

  const ScanRequest& request_;
  Sources& sources_;
  Diagnostics& diagnostics_;
  Overlay overlay_;
  std::vector<std::string> flags_;
  std::optional<Precompiled> precompiled_;
  Unit unit_;
};

}  // namespace

Unit scan(const ScanRequest& request, Sources& sources, Diagnostics& diagnostics) {
  return Scanner(request, sources, diagnostics).run();
}

std::string parser_version() { return take(clang_getClangVersion()); }

}  // namespace mainspring::codegen
