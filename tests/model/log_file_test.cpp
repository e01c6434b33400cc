#include "backcast/model/log_file.hpp"

#include "backcast/petsc/ledger.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

struct Case {
  std::string content;
  LogOptions options;
  std::string message;
};

Readings read(const Case& log) {
  const Scratch scratch;
  return read_log(world(), scratch.write("log.csv", log.content), {"Top", "T (left)"}, log.options);
}

TEST(LogFile, EveryFormGivesTheSameReadings) {
  const std::string head = ",top,t (left)\n";
  const std::vector<Case> cases = {
      {"time" + head + "0,1,2\n1.5,,3\n7,NaN,NA\n60,4,\n"},
      {"T (left) [K];Battery;TOP (K);Time_s\n;9;4;60\n2;9;;0\n3;9;;1,5\n;9;1;0\n"},
      {"Time,12:00\nDate,today\n\ntime" + head + "0,1,2\n1.5,,3\n60,4,\n"},
      {"t,Sensor,Temp/K\n60,top,4\n0,T (left),2\n0,TOP,1\n1.5,t (left),3\n2,top,\n2,other,5\n"},
      {"time" + head + "90,7,7\n100,1,2\n101.5,,3\n160,4,\n", {.start = "100"}},
      {"time (ms)" + head + "0,1,2\n1500,,3\n60000,4,\n", {.time_unit = "s"}},
      {"timestamp" + head +
           "2023-12-31T23:59:30Z,1,2\n2024-01-01T00:59:31.5+01:00,,3\n"
           "2024-01-01T00:00:30Z,4,\n",
       {.start = "2023-12-31T23:59:30Z"}},
      {"date,time" + head + "1/12/2024,23:59:30,1,2\n1/12/2024,23:59:31.5,,3\n1/13/2024,0:00:30,4,",
       {.start = "2024-01-12 23:59:30"}},
      {"time" + head + "1/2/2024 0:00,1,2\n1/2/2024 0:00:01.5,,3\n1/2/2024 0:01,4,",
       {.start = "2024-02-01", .date_order = DateOrder::day_first}},
      {"time" + head + "8:00:00,1,2\n8:00:01.5,,3\n8:01:00,4,", {.start = "08:00:00"}},
      {"time,a,b\n0,1,2\n1.5,,3\n60,4,\n", {.matching = Matching::by_position}},
      {"time,t (left),top\n0,2,1\n1.5,3,\n60,,4\n", {.matching = Matching::by_position}},
  };
  for (const Case& log : cases) {
    SCOPED_TRACE(log.content);
    const Readings readings = read(log);
    EXPECT_THAT(readings.times, ElementsAre(0, 1.5, 60));
    EXPECT_THAT(readings.starts, ElementsAre(0, 2, 3, 4));
    EXPECT_THAT(readings.sensor, ElementsAre(0, 1, 1, 0));
    EXPECT_THAT(readings.values, ElementsAre(1, 2, 3, 4));
  }
}

TEST(LogFile, SaysWhatItLeavesOut) {
  read({"time (min),top,Lfet\n1,1,2\n1,3,2\n"});
  for (const char* remark : {"'Lfet'", "no readings of 'T (left)'", "repeat", "-time_unit"}) {
    EXPECT_THAT(ledger().notes, Contains(HasSubstr(remark)));
  }
}

TEST(LogFile, RefusesWhatItCannotKnow) {
  const std::vector<Case> cases = {
      {"when,top\n1,2\n", {}, "no header"},
      {"time,s9\n1,2\n", {}, "only of 's9'"},
      {"time,top,TOP\n1,2,3\n", {}, "columns 2 and 3"},
      {"time,top\n1,\n", {}, "no readings"},
      {"time,top\n1,2\n-1,2\n", {}, "line 3: the time -1 is negative"},
      {"time,top\n1,2\n,2\n", {}, "line 3: column 'time' is empty"},
      {"time,top\n1,2\nTotal,2\n", {}, "line 3"},
      {"time,top\n1700000000,2\n1700000060,2\n", {}, "-start"},
      {"time,top\n1,2\n", {.start = "2"}, "before -start"},
      {"time,top\n1,2\n", {.start = "2024-01-01"}, "must be one too"},
      {"time,top\n2024-01-02 10:00,2\n", {}, "with -start"},
      {"time,top\n2024-01-02 10:00,2\n", {.start = "0"}, "not a timestamp"},
      {"time,top\n2024-01-02 10:00Z,2\n", {.start = "2024-01-02"}, "offset from UTC"},
      {"time,top\n01/02/2024 10:00,2\n", {.start = "2024-01-01"}, "-date_order"},
      {"time,top\n13/02/2024,2\n02/14/2024,2\n", {.start = "2024-01-01"}, "line 3"},
      {"time,top\n23:59:00,2\n00:01:00,2\n", {.start = "23:00:00"}, "next day"},
      {"time,a,b,c\n1,2,3,4\n", {.matching = Matching::by_position}, "2 outputs"},
  };
  for (const Case& log : cases) {
    EXPECT_THAT([&] { read(log); }, fails_with<InputError>(log.message)) << log.content;
  }
}

TEST(LogFile, ReadsBackWhatItWrites) {
  const Scratch scratch;
  const std::vector<std::string> names = {"=a", "value", "t", "sensor"};
  const Readings written{{0.1, 1. / 3}, {0, 3, 6}, {0, 0, 1, 1, 2, 3}, {1, 2, 1e-300, 0.1, 5, 6}};
  write_log(world(), scratch / "log.csv", written, names);
  const Readings readings = read_log(world(), scratch / "log.csv", names);
  EXPECT_EQ(readings.times, written.times);
  EXPECT_EQ(readings.starts, written.starts);
  EXPECT_EQ(readings.sensor, written.sensor);
  EXPECT_EQ(readings.values, written.values);
}

TEST(Times, AreTheDecimalsThatALogWouldHave) {
  const std::vector<double> times = parse_times("0.02:0.02:2");
  ASSERT_EQ(times.size(), 100);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(times[i], (i + 1) / 50.);
  EXPECT_THAT(parse_times("5, 0:0.1:0.35,0.2"), ElementsAre(0, 0.1, 0.2, 0.3, 5));
  EXPECT_EQ(parse_times("1e-30:1e-30:3e-30").size(), 3);
  for (const char* text :
       {"", "1:2", "a", "-1:1:2", "0:0:1", "2:1:1", "0:1e-15:1", "0:1e-320:1e300"}) {
    EXPECT_THAT([&] { parse_times(text); }, fails_with<InputError>("-times"));
  }
}

}  // namespace
}  // namespace backcast::test
