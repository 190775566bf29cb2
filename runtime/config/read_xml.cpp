// Spring's `task:` namespace, turned into the tables that TOML has.
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "config/document.hpp"

#include <iconv.h>
#include <pugixml.hpp>

#include <array>
#include <format>

namespace mainspring::detail {
namespace {

constexpr std::string_view task_namespace = "http://www.springframework.org/schema/task";
constexpr std::string_view beans_namespace = "http://www.springframework.org/schema/beans";

constexpr std::array<std::string_view, 4> task_elements{"executor", "scheduler", "scheduled-tasks",
                                                        "annotation-driven"};

// As iconv calls it; empty for UTF-8.
std::string encoding_of(std::string_view bytes) {
  pugi::xml_document probe;
  switch (probe.load_buffer(bytes.data(), bytes.size(), pugi::parse_declaration).encoding) {
    case pugi::encoding_utf16_le:
      return "UTF-16LE";
    case pugi::encoding_utf16_be:
      return "UTF-16BE";
    case pugi::encoding_utf32_le:
      return "UTF-32LE";
    case pugi::encoding_utf32_be:
      return "UTF-32BE";
    default:
      // An editor that saves as UTF-8 leaves the declaration as it was.
      const std::string declared = probe.child("xml").attribute("encoding").value();
      return without_byte_order_mark(bytes) != bytes || same_word(declared.substr(0, 3), "utf")
                 ? ""
                 : declared;
  }
}

// pugixml could convert, but would not say on which line anything is.
std::string to_utf8(std::string_view bytes, const std::string& path) {
  std::string text(bytes);
  if (const std::string encoding = encoding_of(bytes); !encoding.empty()) {
    std::string converted(bytes.size() * 4, '\0');
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      fail_at(path + ":1", "unknown encoding " + quote(encoding) + "; save the file as UTF-8");
    }
    char *in = text.data(), *out = converted.data();
    std::size_t in_left = text.size(), out_left = converted.size();
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    converted.resize(converted.size() - out_left);
    if (in_left != 0) {
      fail_at(std::format("{}:{}", path, std::ranges::count(converted, '\n') + 1),
              "the text is not valid " + quote(encoding));
    }
    text = std::move(converted);
  }
  return std::string(without_byte_order_mark(text));
}

std::string_view local_name(pugi::xml_node element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

// "com.shop.Reports$Daily" is "com::shop::Reports::Daily".
std::string cpp_class_name(std::string_view java_name) {
  std::string name;
  for (const char c : trim(java_name)) name += c == '.' || c == '$' ? "::" : std::string(1, c);
  return name;
}

class XmlReader {
 public:
  XmlReader(std::string text, const std::string& path) : text_(std::move(text)), path_(path) {}

  Document read() {
    // Parsing in place leaves each name where it stood in the text.
    pugi::xml_document xml;
    const auto result = xml.load_buffer_inplace(text_.data(), text_.size(), pugi::parse_default,
                                                pugi::encoding_utf8);
    if (!result) {
      fail_at(place(static_cast<std::size_t>(result.offset)),
              std::string("malformed XML: ") + result.description());
    }
    const pugi::xml_node root = xml.document_element();
    for (const pugi::xml_node element : elements_in(xml)) {
      if (element != root) fail_at(place(element), "malformed XML: a second root element");
    }
    if (local_name(root) != "beans") {
      fail_at(place(root), "the root element must be <beans>, not " + quote(root.name()));
    }
    if (const auto profile = root.attribute("profile")) {
      fail_at(place(profile), "profiles are not supported; load the file only where it applies");
    }
    for (const pugi::xml_node element : elements_in(root)) read_element(element);
    return std::move(document_);
  }

 private:
  // An attribute, and the key that it becomes; none if it is read elsewhere or means nothing here.
  using Mapping = std::vector<std::pair<std::string_view, std::string_view>>;

  static std::vector<pugi::xml_node> elements_in(pugi::xml_node parent) {
    std::vector<pugi::xml_node> elements;
    for (const pugi::xml_node child : parent.children()) {
      if (child.type() == pugi::node_element) elements.push_back(child);
    }
    return elements;
  }

  [[nodiscard]] std::string place(std::size_t offset) const {
    const auto next_line = std::ranges::upper_bound(line_starts_, offset);
    return std::format("{}:{}:{}", path_, next_line - line_starts_.begin(),
                       offset - next_line[-1] + 1);
  }

  template <class Named>
  [[nodiscard]] std::string place(Named element_or_attribute) const {
    return place(static_cast<std::size_t>(element_or_attribute.name() - text_.data()));
  }

  [[nodiscard]] std::string_view namespace_of(pugi::xml_node element) const {
    const std::string name = element.name();
    const std::size_t colon = name.find(':');
    const std::string declaration = colon == name.npos ? "xmlns" : "xmlns:" + name.substr(0, colon);
    for (pugi::xml_node scope = element; scope; scope = scope.parent()) {
      if (const auto uri = scope.attribute(declaration.c_str())) return trim(uri.value());
    }
    if (colon == name.npos) return "";
    fail_at(place(element),
            std::format(R"(the prefix of {} is not declared; for tasks, add {}="{}")", quote(name),
                        declaration, task_namespace));
  }

  [[nodiscard]] std::string required(pugi::xml_node element, const char* attribute) const {
    const std::string_view value = trim(element.attribute(attribute).value());
    if (!value.empty()) return std::string(value);
    fail_at(place(element),
            std::format("<{}> needs the attribute '{}'", element.name(), attribute));
  }

  void read_element(pugi::xml_node element) {
    const std::string_view name = local_name(element);
    const std::string_view uri = namespace_of(element);
    if (uri == task_namespace) return read_task_element(element);
    const bool core = uri == beans_namespace || uri.empty();
    if (core && name == "bean") return read_bean(element);

    // Other elements are for other parts of Spring, but to pass over these would lose settings.
    const auto refuse = [&](std::string_view fix) {
      fail_at(place(element), std::format("<{}> {}", element.name(), fix));
    };
    if (core && (name == "import" || name == "beans")) {
      refuse("is not supported; move its tasks into the outer <beans> of this file");
    }
    if (name == "property-placeholder" && element.attribute("location")) {
      refuse("is not supported; give its values by Config::set or in the environment");
    }
    // Spring's tx, mvc and cache namespaces have an <annotation-driven> too.
    const bool other_part = !core && uri.starts_with("http://www.springframework.org/schema/");
    const bool task_name = name == "scheduled" || std::ranges::contains(task_elements, name);
    if (task_name && !(other_part && name == "annotation-driven")) {
      refuse(std::format("must be in the namespace {}", task_namespace));
    }
  }

  void read_bean(pugi::xml_node bean) {
    const std::string id(trim(bean.attribute(bean.attribute("id") ? "id" : "name").value()));
    const std::string type = cpp_class_name(bean.attribute("class").value());
    if (id.empty() || type.empty()) return;
    document_.add(document_.add_table({Section::beans, id, place(bean)}),
                  {"class", type, place(bean)});
  }

  void read_task_element(pugi::xml_node element) {
    const std::string_view name = local_name(element);
    if (name == "executor") {
      read_table(element, Section::executors,
                 {{"id", ""},
                  {"pool-size", "pool_size"},
                  {"queue-capacity", "queue_capacity"},
                  {"keep-alive", "keep_alive"},
                  {"rejection-policy", "rejection_policy"}});
    } else if (name == "scheduler") {
      read_table(element, Section::executors, {{"id", ""}, {"pool-size", "pool_size"}});
    } else if (name == "annotation-driven") {
      read_table(element, Section::app,
                 {{"executor", "async_executor"},
                  {"scheduler", "scheduler_executor"},
                  {"exception-handler", "exception_handler"},
                  {"mode", ""},
                  {"proxy-target-class", ""}});
    } else if (name == "scheduled-tasks") {
      const auto shared = read_attributes(element, {{"scheduler", "executor"}});
      for (const pugi::xml_node child : elements_in(element)) read_job(child, shared);
    } else {
      fail_at(place(element), "unknown element " + quote(element.name()) +
                                  (name == "scheduled" ? " here; put it inside <scheduled-tasks>"
                                                       : did_you_mean(name, task_elements)));
    }
  }

  void read_job(pugi::xml_node element, const std::vector<Setting>& shared) {
    if (local_name(element) != "scheduled" || namespace_of(element) != task_namespace) {
      fail_at(place(element), "unknown element " + quote(element.name()) +
                                  "; did you mean 'scheduled', in the task namespace?");
    }
    const std::size_t table = read_table(element, Section::jobs,
                                         {{"ref", "ref"},
                                          {"method", "method"},
                                          {"cron", "cron"},
                                          {"fixed-rate", "fixed_rate"},
                                          {"fixed-delay", "fixed_delay"},
                                          {"initial-delay", "initial_delay"},
                                          {"trigger", "trigger"},
                                          {"zone", "zone"},
                                          {"dialect", "dialect"}});
    for (const Setting& setting : shared) document_.add(table, setting);
  }

  std::size_t read_table(pugi::xml_node element, Section section, const Mapping& mapping) {
    const auto settings = read_attributes(element, mapping);
    for (const pugi::xml_node child : elements_in(element)) {
      fail_at(place(child), std::format("<{}> can hold no elements", element.name()));
    }
    const std::string name = section == Section::executors ? required(element, "id") : "";
    const std::size_t table = document_.add_table({section, name, place(element), true});
    for (const Setting& setting : settings) document_.add(table, setting);
    return table;
  }

  [[nodiscard]] std::vector<Setting> read_attributes(pugi::xml_node element,
                                                     const Mapping& mapping) const {
    std::vector<Setting> settings;
    for (const pugi::xml_attribute attribute : element.attributes()) {
      const std::string_view name = attribute.name();
      if (name == "xmlns" || name.starts_with("xmlns:") || name.starts_with("xsi:")) continue;
      const auto known = std::ranges::find_if(
          mapping, [&](const auto& pair) { return snake_case(pair.first) == snake_case(name); });
      if (known == mapping.end()) {
        const std::vector<std::string_view> names(std::from_range, std::views::keys(mapping));
        fail_at(place(attribute), std::format("unknown attribute {} of <{}>{}", quote(name),
                                              element.name(), suggest_or_list(name, names)));
      }
      if (known->second.empty()) continue;
      settings.push_back({std::string(known->second), attribute.value(), place(attribute)});
    }
    return settings;
  }

  std::string text_;
  const std::string& path_;
  const std::vector<std::size_t> line_starts_ = line_starts_in(text_);
  Document document_;
};

}  // namespace

Document read_xml(std::string_view bytes, const std::string& path) {
  return XmlReader(to_utf8(bytes, path), path).read();
}

}  // namespace mainspring::detail
