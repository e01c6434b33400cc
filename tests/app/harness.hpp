#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

// Runs the built program as a user would.
namespace backcast::test {

std::string read_file(const std::filesystem::path& path);

/// A CSV file whose cells hold no commas or quotes.
class Csv {
 public:
  explicit Csv(const std::filesystem::path& path);

  std::vector<std::string> header;

  std::vector<std::string> text(const std::string& column) const;
  /// An empty cell is NaN.
  std::vector<double> numbers(const std::string& column) const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

struct Launch {
  int ranks = 1;  ///< one rank starts without mpirun
  int seconds = 120;
  std::string out = "out";  ///< passed as -out, unless it is empty
  std::string prefix;       ///< shell text before the command, such as "ulimit -v 4000000;"
  std::string program = BACKCAST_PROGRAM;
};

struct Outcome {
  int status = 0;  ///< 124 if the time ran out
  std::string out;
  std::string err;
  std::filesystem::path folder;  ///< of the results

  nlohmann::json summary() const;
  Csv csv(const std::string& name) const { return Csv(folder / name); }
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// ASSERT_TRUE(succeeded(outcome)) shows the program's output if it failed.
testing::AssertionResult succeeded(const Outcome& outcome);

/// Status 2, and one message with this text in it.
testing::AssertionResult refused(const Outcome& outcome, const std::string& text);

/// Status 1, and one message with this text in it.
testing::AssertionResult failed(const Outcome& outcome, const std::string& text);

/// A temporary working folder, in which runs/ is the project's folder of example cases.
class Sandbox {
 public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& content) const;

  /// Runs `backcast arguments` in the folder; the shell splits the arguments.
  Outcome run(const std::string& arguments, const Launch& launch = {}) const;

  /// Runs any shell command in the folder.
  Outcome shell(const std::string& command) const;

 private:
  std::filesystem::path folder_;
};

/// A file of the reference folder, if BACKCAST_REFERENCE_DIR names that folder.
std::optional<std::filesystem::path> reference_file(const std::string& name);

}  // namespace backcast::test
