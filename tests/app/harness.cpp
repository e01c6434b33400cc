#include "harness.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace backcast::test {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line + ",");
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

testing::AssertionResult stopped(const Outcome& outcome, int status, const std::string& text) {
  std::vector<std::string> messages;
  std::istringstream lines(outcome.err);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("backcast: ")) messages.push_back(line);
  }
  if (outcome.status == status && messages.size() == 1 &&
      messages[0].find(text) != std::string::npos &&
      outcome.err.find("PETSC ERROR") == std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "expected status " << status << " and one message with '" << text << "'\n"
         << outcome;
}

}  // namespace

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

Csv::Csv(const fs::path& path) {
  std::istringstream lines(read_file(path));
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with('\r')) line.pop_back();
    (header.empty() ? header : rows_.emplace_back()) = cells_of(line);
  }
}

std::vector<std::string> Csv::text(const std::string& column) const {
  const auto found = std::ranges::find(header, column);
  if (found == header.end()) throw std::runtime_error("no column " + column);
  std::vector<std::string> cells;
  cells.reserve(rows_.size());
  for (const auto& row : rows_) cells.push_back(row.at(found - header.begin()));
  return cells;
}

std::vector<double> Csv::numbers(const std::string& column) const {
  std::vector<double> values;
  for (const std::string& cell : text(column)) {
    char* end = nullptr;
    const double value = std::strtod(cell.c_str(), &end);
    if (*end != '\0') throw std::runtime_error(cell + " is not a number");
    values.push_back(cell.empty() ? NAN : value);
  }
  return values;
}

nlohmann::json Outcome::summary() const {
  return nlohmann::json::parse(read_file(folder / "summary.json"));
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\n" << outcome.out << outcome.err;
}

testing::AssertionResult succeeded(const Outcome& outcome) {
  // Under -malloc_dump, which CTest sets, PETSc lists what it has not been given back.
  const bool leaks = testing::Value(outcome.out, testing::ContainsRegex(R"(\] *[0-9]+ bytes)"));
  if (outcome.status == 0 && outcome.err.empty() && !leaks) return testing::AssertionSuccess();
  return testing::AssertionFailure() << outcome;
}

testing::AssertionResult refused(const Outcome& outcome, const std::string& text) {
  return stopped(outcome, 2, text);
}

testing::AssertionResult failed(const Outcome& outcome, const std::string& text) {
  return stopped(outcome, 1, text);
}

Sandbox::Sandbox() {
  std::string name = fs::temp_directory_path() / "backcast-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  folder_ = name;
  fs::create_directory_symlink(fs::path(BACKCAST_SOURCE_DIR) / "runs", folder_ / "runs");
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

fs::path Sandbox::write(const std::string& name, const std::string& content) const {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name, std::ios::binary) << content;
  return folder_ / name;
}

Outcome Sandbox::run(const std::string& arguments, const Launch& launch) const {
  // Open MPI would otherwise wait for seconds after a rank has ended with an error.
  const std::string launcher =
      launch.ranks == 1 ? ""
                        : fmt::format("env OMPI_MCA_odls_base_sigkill_timeout=0 '{}' -n {}",
                                      BACKCAST_MPIEXEC, launch.ranks);
  Outcome outcome = shell(fmt::format("{} timeout -k 5 {} {} '{}' {} {}", launch.prefix,
                                      launch.seconds, launcher, launch.program, arguments,
                                      launch.out.empty() ? "" : "-out '" + launch.out + "'"));
  outcome.folder = folder_ / launch.out;
  return outcome;
}

Outcome Sandbox::shell(const std::string& command) const {
  const int code = std::system(
      fmt::format("cd '{}' && ({}\n) </dev/null >.stdout 2>.stderr", folder_.string(), command)
          .c_str());
  return {WIFEXITED(code) ? WEXITSTATUS(code) : -1, read_file(folder_ / ".stdout"),
          read_file(folder_ / ".stderr"), folder_};
}

std::optional<fs::path> reference_file(const std::string& name) {
  const char* folder = std::getenv("BACKCAST_REFERENCE_DIR");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return fs::path(folder) / name;
}

}  // namespace backcast::test
