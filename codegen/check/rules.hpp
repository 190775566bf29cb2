#pragma once

#include "model/diagnostics.hpp"
#include "model/table.hpp"

#include <span>
#include <string>
#include <vector>

/// The steps of `check`.
namespace mainspring::codegen {

enum class Target { class_, method, field };

/// Gives built-in annotations their keys in snake case, marks those that wrap, and drops those that
/// are on a wrong target.
void check_arguments(Annotations& annotations, Target target, std::span<const std::string> wrappers,
                     TimePoint now, Diagnostics& diagnostics);

/// A table for each of `classes`, which may have no annotation at all.
std::vector<Table> inherit(std::span<const Class* const> classes);

/// Also for the methods that an attribute wraps.
void check_async(const Table& table, Diagnostics& diagnostics);

/// Also lists the shapes that the table needs.
void check_durable(Table& table, const Unit& unit, Diagnostics& diagnostics);

/// Also chooses each component's constructor.
void check_components(std::span<Table> tables, Diagnostics& diagnostics);

/// "void send(std::string to) const", for showing a fix.
std::string declaration_of(const Method& method);

}  // namespace mainspring::codegen
