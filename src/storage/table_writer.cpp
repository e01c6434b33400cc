#include "backcast/storage/table_writer.hpp"

#include <csv.h>

#include <array>
#include <charconv>
#include <cmath>

#include "backcast/petsc/error.hpp"
#include "backcast/storage/text.hpp"

namespace backcast {

TableWriter::TableWriter(const std::filesystem::path& path, const std::vector<std::string>& header)
    : file_(path) {
  for (const std::string& name : header) cell(name);
  end_row();
}

void TableWriter::cell(double number) {
  if (std::isnan(number)) return append("");
  std::array<char, 32> text{};
  append({text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr});
}

void TableWriter::cell(std::optional<double> number) { cell(number.value_or(NAN)); }

void TableWriter::cell(std::string_view text) {
  const std::string safe = (looks_like_formula(text) ? "'" : "") + std::string(text);
  if (safe.find_first_of(",;\t\"\r\n#") == std::string::npos) return append(safe);
  std::string quoted(2 * safe.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), safe.data(), safe.size()));
  append(quoted);
}

void TableWriter::append(std::string_view text) {
  line_ += text;
  line_ += ',';
}

void TableWriter::end_row() {
  if (!line_.empty()) line_.back() = '\n';
  file_.write(line_);
  line_.clear();
}

void TableWriter::close() { file_.close(); }

void write_table(MPI_Comm comm, const std::filesystem::path& path,
                 const std::vector<std::string>& header,
                 const std::function<void(TableWriter&)>& fill) {
  on_root(comm, [&] {
    TableWriter table(path, header);
    fill(table);
    table.close();
  });
}

}  // namespace backcast
