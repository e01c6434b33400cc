#include "backcast/storage/table_reader.hpp"
#include "backcast/storage/table_writer.hpp"
#include "backcast/storage/text.hpp"
#include "backcast/storage/timestamp.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

using Rows = std::vector<std::pair<std::string, std::optional<double>>>;

Rows read_rows(const std::filesystem::path& path) {
  const auto likeness = [](const Header& header) {
    return header.find({"name"}) && header.find({"x"}) ? 1 : 0;
  };
  TableReader table(path, likeness, "name and x");
  const std::size_t name = *table.column({"name"});
  const std::size_t x = *table.column({"x"});
  Rows rows;
  while (table.next()) rows.emplace_back(table.text(name), table.number_or_gap(x));
  return rows;
}

TEST(Table, ReadsBackExactlyWhatWasWritten) {
  const Scratch scratch;
  Rows rows = {{"=SUM(A1)", 0.1}, {"'=quoted", 5e-324}, {"a,b;\"c\"\nd", 1.7976931348623157e308},
               {"#first", {}},    {"-5", 1.234},        {"'plain", -1. / 3}};
  const Matrix draws = random_matrix(20000, 2, 1);
  for (const auto& draw : draws.rowwise())
    rows.emplace_back("row", draw[0] * std::exp(100 * draw[1]));
  write_table(world(), scratch / "t.csv", {"name", "x"}, [&](TableWriter& table) {
    for (const auto& [name, x] : rows) table.row(name, x);
  });
  EXPECT_EQ(read_rows(scratch / "t.csv"), rows);
  EXPECT_EQ(read_bytes(open_input(scratch / "t.csv").get(), 21), "name,x\n'=SUM(A1),0.1\n");
}

TEST(Table, AFullDiskIsAnError) {
  if (!std::filesystem::exists("/dev/full")) GTEST_SKIP();
  EXPECT_THAT([] { write_table(world(), "/dev/full", {"x"}, [](TableWriter& t) { t.row(1); }); },
              fails_with<ComputeError>("No space left"));
}

TEST(Table, ReadsEveryOrdinaryForm) {
  const Scratch scratch;
  for (const std::string form : {
           "name,x\na,1.5\nb,-2\nc,\n",
           "\ufeffName;X\r\na;1,5\r\nb;-2\r\nc;NA",
           "x [mm]\tNAME\r+15e-1\ta\r\u22122\tb\r#N/A\tc\r",
           "name   x\n a  1.5\nb\t-2\nc nan\n",
           "# name x\na 1.5\nb -2\nc -\n",
           "# name,x_mm\na,1.5\n# a \"remark\nb,-2\nc,NaN\n",
           "\"name\" , \"x (m)\" \n \"a\" , \"1,5\"\n b\u00a0, -2\nc,n/a\n",
           "sep=;\nRun 5, 3\" pipe;\n;\nname;x;\n;(m);\n\na;1,500;\n   \nb;-2;\nc;;\n;;\n",
           ",name,x,remark\n0,a,1.5,ok\n,name,x,remark\n1,b,-2\n2,c,,\"two\nlines\"\n",
       }) {
    EXPECT_EQ(read_rows(scratch.write("t.csv", form)), (Rows{{"a", 1.5}, {"b", -2}, {"c", {}}}))
        << form;
  }
}

TEST(Table, ReadsGroupedThousandsThatHaveOneMeaning) {
  const Scratch scratch;
  for (const std::string number : {"-1,234,567.5", "-1.234.567,5", "-1\u00a0234\u00a0567,5"}) {
    EXPECT_EQ(read_rows(scratch.write("t.csv", "name;x\na;" + number)), (Rows{{"a", -1234567.5}}));
  }
}

TEST(Table, NamesTheLineAndTheFault) {
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "t.csv is empty"},
      {"\n \n", "t.csv is empty"},
      {"name,x\n", "no rows"},
      {"a,1\nb,2\n", "line 1: found 'a', '1' but no header"},
      {"name,x\r\n\r\na,1\r\nb,two\r\n", "line 4: column 'x' is 'two'"},
      {"name,x\n\"a\nb\",1\nc,inf\n", "line 4: column 'x' is 'inf'"},
      {"name,x\na,1e999\n", "line 2"},
      {"name,x\na,1,5\n", "line 2: the row has more cells"},
      {"name,x\na,1\nb\n", "line 3: the row ends before"},
      {"name,x\na,1\n\"b,2\nc,3\n", "line 3: a quote"},
      {"name,x,X\na,1,2\n", "twice"},
      {"name,x\na,\"1,234\"\n", "line 2: '1,234' is ambiguous"},
      {"name;x\na;1.234\nb;0,5\n", "line 2: '1.234' is ambiguous"},
      {"name;x\na;0.5\nb;1,234\n", "line 3: '1,234' is ambiguous"},
      {"name;x\na;1.23,5\n", "line 2"},
      {"name;x\na;1,234.5\nb;1,234\n", "line 3: '1,234' is ambiguous"},
      {"\xff\xfen", "UTF-16"},
      {"PK\x03\x04", "workbook"},
  };
  for (const auto& [content, message] : cases) {
    const auto path = scratch.write("t.csv", content);
    EXPECT_THAT([&] { read_rows(path); }, fails_with<InputError>(message)) << content;
  }
  EXPECT_THAT([&] { read_rows(scratch / "none"); }, fails_with<InputError>("No such file"));
  EXPECT_THAT([&] { read_rows(scratch / ""); }, fails_with<InputError>("a folder"));
}

TEST(Text, NamesMatchWhateverTheirCaseAndForm) {
  EXPECT_EQ(fold("Au\u00dfen_\u00c4"), fold(" AUSSEN\u00a0 a\u0308"));
  EXPECT_EQ(fold("T\xb0"), "t\xb0");
  EXPECT_NE(fold("s1"), fold("s 1"));
}

TEST(Timestamp, EverySpellingIsTheSameMoment) {
  TimestampParser parser(DateOrder::month_first);
  for (const char* text :
       {"2024-02-29T13:05:00", "2024-02-29 13:05", "2024/02/29 13:05:00.000", "29.02.2024 13:05:00",
        "2/29/2024 1:05:00 PM", "29 Feb 2024 13:05:00", "29-Feb-2024 13:05", "2024-02-29T13:05:00Z",
        "2024-02-29T18:35:00+05:30", "2024-02-29 08:05:00 -0500", "2024-03-01T00:05:00,0+11"}) {
    EXPECT_EQ(parser.parse(text).value_or(Timestamp{}).whole_seconds, 1709211900) << text;
  }
  EXPECT_EQ(parser.parse("00:00:01.06").value().seconds_since(parser.parse("12:00:01 AM").value()),
            0.06);
  for (const char* text :
       {"2023-02-29", "29/02/2024", "01/02/24", "2024-02-29 25:00", "12:30", ""}) {
    EXPECT_FALSE(parser.parse(text)) << text;
  }
}

}  // namespace
}  // namespace backcast::test
