#include "arguments.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/error.hpp"

// Case files are read here and not by PETSc, whose readers abort on some YAML, drop other parts
// in silence, and cannot say which file and line gave an option.
namespace backcast {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_case_file = 1 << 20;
constexpr std::size_t most_case_files = 64;
constexpr int deepest_nesting = 16;

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

// "-rank" and "--rank" are names; "-1", "-inf" and "-x*y" are values.
bool is_name(const std::string& word) {
  const std::size_t start = word.find_first_not_of('-');
  if (start != 1 && start != 2) return false;
  const std::string name = lower_case(word.substr(start, word.find('=') - start));
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         name.find_first_of("*/+^(), ") == std::string::npos && name != "inf" && name != "nan";
}

std::string option_name(const std::string& word) {
  std::string name = lower_case(word.substr(std::min(word.find_first_not_of('-'), word.size())));
  std::ranges::replace(name, '-', '_');
  return "-" + name;
}

// Every kind of line end becomes LF, and the no-break spaces of pasted text become plain ones.
std::string with_plain_spacing(std::string text) {
  for (const auto& [from, to] : {std::pair{"\r\n", "\n"}, {"\r", "\n"}, {"\xC2\xA0", " "}}) {
    std::string result;
    std::size_t start = 0;
    for (std::size_t at = 0; (at = text.find(from, start)) != std::string::npos;
         start = at + std::strlen(from)) {
      result.append(text, start, at - start).append(to);
    }
    text = result.append(text, start);
  }
  return text;
}

// At a stray comma, yaml-cpp finds one empty document after another until the memory runs out.
void refuse_endless_yaml(const std::string& text) {
  using YAML::Mark;
  using Text = const std::string&;
  struct Watcher : YAML::EventHandler {
    int last = -1;
    void OnDocumentStart(const Mark& mark) override {
      if (std::exchange(last, mark.pos) == mark.pos) throw YAML::Exception(mark, "a stray comma");
    }
    void OnDocumentEnd() override {}
    void OnNull(const Mark&, YAML::anchor_t) override {}
    void OnAlias(const Mark&, YAML::anchor_t) override {}
    void OnScalar(const Mark&, Text, YAML::anchor_t, Text) override {}
    void OnSequenceStart(const Mark&, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(const Mark&, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnMapEnd() override {}
  } watcher;
  std::istringstream stream(text);
  for (YAML::Parser parser(stream); parser.HandleNextDocument(watcher);) {
  }
}

class Parser {
 public:
  explicit Parser(MPI_Comm comm) : comm_(comm) {}

  Arguments arguments;

  // `origin` gives the file and line of the words.
  void add_words(std::span<const std::string> words, const Setting& origin) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      if (!is_name(word)) {
        throw InputError(
            "{}'{}' is neither an option nor the value of one; write -name value, with no spaces "
            "in a list and quotes around a value that has any",
            origin.place(), word);
      }
      const std::size_t equals = word.find('=');
      Setting setting{option_name(word.substr(0, equals)), "", origin.file, origin.line};
      if (equals != std::string::npos) {
        setting.value = word.substr(equals + 1);
      } else if (i + 1 < words.size() && !is_name(words[i + 1])) {
        setting.value = words[++i];
      }
      add(std::move(setting));
    }
  }

 private:
  void add(Setting setting) {
    if (setting.name == "-options_file" || setting.name == "-options_file_yaml") {
      add_case_file(setting);
    } else {
      arguments.settings.push_back(std::move(setting));
    }
  }

  void add_case_file(const Setting& request) {
    if (request.value.empty()) throw InputError("{}{} needs a file", request.place(), request.name);
    if (arguments.case_files.size() == most_case_files) {
      throw InputError("{}more than {} case files; does one include itself?", request.place(),
                       most_case_files);
    }
    const fs::path file = request.file.parent_path() / request.value;
    arguments.case_files.push_back(file);
    const std::string text = read_text(file, request);
    const std::string extension = lower_case(file.extension());
    if (extension == ".yaml" || extension == ".yml" || request.name.ends_with("yaml")) {
      add_yaml(text, file);
    } else {
      add_plain(text, file);
    }
  }

  std::string read_text(const fs::path& file, const Setting& request) const {
    std::string text;
    on_root(comm_, [&] {
      text.resize(largest_case_file + 1);
      std::ifstream stream(file, std::ios::binary);
      stream.read(text.data(), std::ssize(text));
      if (stream.fail() && !stream.eof()) {
        throw InputError("{}{}: cannot read {}: {}", request.place(), request.name, file.string(),
                         std::strerror(errno));
      }
      text.resize(stream.gcount());
    });
    broadcast_resizing(comm_, text);
    if (text.size() > largest_case_file || text.find('\0') != std::string::npos) {
      throw InputError("{} is not a case file, which is UTF-8 text of at most 1 MB", file.string());
    }
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
      throw InputError("the case file {} is empty", file.string());
    }
    return with_plain_spacing(std::move(text));
  }

  // Options as on the command line; # starts a comment.
  void add_plain(const std::string& text, const fs::path& file) {
    std::istringstream lines(text);
    Setting origin{.file = file};
    for (std::string line; std::getline(lines, line);) {
      ++origin.line;
      std::istringstream stream(line);
      std::vector<std::string> words;
      while (!(stream >> std::ws).eof() && stream.peek() != '#') {
        const char quote = stream.peek() == '\'' ? '\'' : '"';
        if (!(stream >> std::quoted(words.emplace_back(), quote))) {
          throw InputError("{}a quotation mark is not closed", origin.place());
        }
      }
      add_words(words, origin);
    }
  }

  void add_yaml(const std::string& text, const fs::path& file) {
    try {
      refuse_endless_yaml(text);
      for (const YAML::Node& document : YAML::LoadAll(text)) {
        if (document.IsNull()) continue;
        if (!document.IsMap()) {
          throw InputError("{}:{}: expected lines of the form 'name: value'", file.string(),
                           document.Mark().line + 1);
        }
        add_map(document, "", file, 0);
      }
    } catch (const YAML::Exception& error) {
      throw InputError(
          "{}:{}: not valid YAML: {}{}", file.string(), error.mark.line + 1, error.msg,
          text.find("\n\t") != std::string::npos ? "; indent with spaces, not tabs" : "");
    }
  }

  // As in PETSc, nested keys join with an underscore and a list becomes a comma list.
  void add_map(const YAML::Node& map, const std::string& prefix, const fs::path& file, int depth) {
    for (const auto& entry : map) {
      const std::string key = prefix + entry.first.as<std::string>();
      const YAML::Node& value = entry.second;
      Setting setting{option_name(key), "", file, entry.first.Mark().line + 1};
      if (value.IsMap()) {
        if (depth == deepest_nesting) throw InputError("{}nested too deeply", setting.place());
        add_map(value, key + "_", file, depth + 1);
        continue;
      }
      if (value.IsScalar()) setting.value = value.Scalar();
      for (std::size_t i = 0; value.IsSequence() && i < value.size(); ++i) {
        if (!value[i].IsScalar()) {
          throw InputError("{}the list '{}' may hold only plain values; tables go in CSV files",
                           setting.place(), key);
        }
        setting.value += (i == 0 ? "" : ",") + value[i].Scalar();
      }
      add(std::move(setting));
    }
  }

  MPI_Comm comm_;
};

}  // namespace

std::string Setting::place() const {
  return file.empty() ? "" : fmt::format("{}:{}: ", file.string(), line);
}

const Setting* Arguments::find(std::string_view name) const {
  const auto last = std::find_if(settings.rbegin(), settings.rend(),
                                 [&](const Setting& setting) { return setting.name == name; });
  return last == settings.rend() ? nullptr : &*last;
}

Arguments parse_arguments(MPI_Comm comm, std::span<const std::string> words) {
  Parser parser(comm);
  if (!words.empty() && !is_name(words.front())) {
    parser.arguments.command = words.front();
    words = words.subspan(1);
  }
  parser.add_words(words, {});
  std::ranges::stable_partition(parser.arguments.settings,
                                [](const Setting& setting) { return !setting.file.empty(); });
  return std::move(parser.arguments);
}

}  // namespace backcast
