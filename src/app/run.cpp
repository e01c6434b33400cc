#include "run.hpp"

#include <fmt/ranges.h>
#include <slepcsys.h>

#include <cstdio>
#include <cstring>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/ledger.hpp"
#include "process.hpp"
#include "resume.hpp"

namespace backcast {
namespace {

constexpr double seconds_between_progress = 2;

nlohmann::ordered_json versions() {
  std::array<PetscInt, 3> petsc{};
  std::array<PetscInt, 3> slepc{};
  check(PetscGetVersionNumber(petsc.data(), &petsc[1], &petsc[2], nullptr));
  check(SlepcGetVersionNumber(slepc.data(), &slepc[1], &slepc[2], nullptr));
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> mpi{};
  int length = 0;
  MPI_Get_library_version(mpi.data(), &length);
  const std::string mpi_text = mpi.data();
  return {{"backcast", BACKCAST_VERSION},
          {"petsc", fmt::format("{}", fmt::join(petsc, "."))},
          {"slepc", fmt::format("{}", fmt::join(slepc, "."))},
          {"mpi", mpi_text.substr(0, mpi_text.find_first_of(",\n"))}};
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || std::strchr("+,-./:_", c);
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

Run::Run(MPI_Comm communicator, const Command& command, const Arguments& arguments)
    : comm(communicator),
      options(command, arguments),
      summary{{"command", command.name},
              {"unknowns", nullptr},
              {"rank", nullptr},
              {"propagator", nullptr},
              {"error_estimates", nlohmann::ordered_json::object()}},
      page(fmt::format("backcast {}", command.name)),
      command_(command.name),
      started_(MPI_Wtime()),
      last_progress_(started_) {
  if (rank_of(comm) == 0) {
    ledger().on_progress = [this](const std::string& message) { show_progress(message); };
  }
}

Run::~Run() { ledger().on_progress = nullptr; }

void Run::start(std::vector<std::string> results) {
  const std::filesystem::path folder = options.path("-out");
  if (options.has("-memory")) options.number("-memory", Sign::positive);  // the solvers read it
  const std::string when = options.choice("-checkpoint");
  options.refuse_unread();
  output_.emplace(comm, folder, options.inputs());
  results.insert(results.end(), {"report.html", "summary.json"});
  output_->expect(results);
  checkpoint_ = open_checkpoint(*this, command_, when);
}

void Run::count_unknowns(Mat matrix) {
  const Index rows = global_rows(matrix);
  summary["unknowns"] = rows;
  summary["row_balance"] =
      static_cast<double>(max_over(comm, owned_rows(matrix).count) * size_of(comm)) /
      static_cast<double>(rows);
}

void Run::finish() {
  if (const std::vector<std::string> unused = options.unused_by_petsc(); !unused.empty()) {
    note(fmt::format("No PETSc or SLEPc object of this run read {}.", fmt::join(unused, ", ")));
  }
  if (checkpoint_) describe_checkpoint(*this, checkpoint_->tally());
  checkpoint_.reset();
  complete_summary();
  complete_page();
  const std::filesystem::path report = output().stage("report.html");
  const std::filesystem::path path = output().stage("summary.json");
  on_root(comm, [&] {
    write_file(report, page.html());
    write_file(path, summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
  });
  output().publish();

  if (rank_of(comm) != 0) return;
  for (const std::string& line : lines_) fmt::print("{}\n", line);
  for (const std::string& remark : ledger().notes) fmt::print("Note: {}\n", remark);
  fmt::print("Results are in {} ({:.2f} s on {} rank{}).\n", output().path().string(),
             MPI_Wtime() - started_, size_of(comm), size_of(comm) == 1 ? "" : "s");
  std::fflush(stdout);
}

void Run::show_progress(const std::string& message) {
  const double now = MPI_Wtime();
  if (now - last_progress_ < seconds_between_progress) return;
  last_progress_ = now;
  fmt::print("[{:6.1f} s] {}\n", now - started_, message);
  std::fflush(stdout);
}

void Run::complete_summary() {
  const Ledger& work = ledger();
  summary["notes"] = work.notes;
  summary["options"] = nlohmann::ordered_json::object();
  for (const auto& [name, value] : options.in_force()) summary["options"][name.substr(1)] = value;
  summary["versions"] = versions();
  summary["processes"] = size_of(comm);
  summary["solves"] = work.solves;
  summary["factorisations"] = work.factorisations;
  summary["iterations"] = work.iterations;
  summary["seconds"] = work.seconds;
  summary["seconds"]["total"] = MPI_Wtime() - started_;
  summary["solver_seconds"] = max_over(comm, work.solver_seconds);
  const std::int64_t peak = peak_memory_bytes();
  summary["peak_memory_bytes"] = {{"largest_process", max_over(comm, peak)},
                                  {"total", sum_over(comm, peak)}};
}

void Run::complete_page() {
  for (const std::string& line : lines_) {
    if (line.starts_with(' ') || line.ends_with(':'))
      continue;  // a table, which the page sets itself
    if (page.has_conclusion()) {
      page.detail(line);
    } else {
      page.conclude(line);
    }
  }
  for (const std::string& remark : ledger().notes) page.warn(remark);

  const int ranks = size_of(comm);
  page.section(
      "Repeating this run",
      fmt::format("It took {:.2f} s on {} rank{}, with backcast {}, PETSc {} and SLEPc {}. The "
                  "command includes the defaults, and summary.json has the costs in detail.",
                  MPI_Wtime() - started_, ranks, ranks == 1 ? "" : "s", BACKCAST_VERSION,
                  summary["versions"].value("petsc", ""), summary["versions"].value("slepc", "")));
  std::string command = ranks == 1 ? "" : fmt::format("mpirun -n {} ", ranks);
  command += fmt::format("backcast {}", command_);
  for (const auto& [name, value] : options.in_force()) {
    command += fmt::format(" \\\n  {} {}", name, shell_word(value));
  }
  page.code(command);
}

}  // namespace backcast
