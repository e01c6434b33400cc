#include "backcast/linalg/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <optional>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/error.hpp"

namespace backcast {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The number that follows a word in a file of the kernel, or the first one if there is no word.
std::optional<double> number_in(const fs::path& file, const std::string& key = "") {
  std::ifstream stream(file);
  for (std::string word; word != key && stream >> word;) {
  }
  double value = 0;
  return stream >> value ? std::optional(value) : std::nullopt;
}

double bytes_in(const fs::path& file, const std::string& key, double otherwise) {
  return 1024 * number_in(file, key).value_or(otherwise);
}

/// What the tightest control group around this process leaves. The file cache counts as free.
double free_in_control_groups() {
  double least = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const fs::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (fs::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      const auto limit =
          number_in(root / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      const auto used = number_in(root / group / "memory.stat", unified ? "anon" : "total_rss");
      least = std::min(least, limit.value_or(unlimited) - used.value_or(0));
      if (group.empty()) break;
    }
  }
  return least;
}

double free_in_process() {
  double least = unlimited;
  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const double used = bytes_in("/proc/self/status", key, 0);
    least = std::min(least, static_cast<double>(limit.rlim_cur) - used);
  }
  return least;
}

double stated_memory() {
  double gigabytes = unlimited;
  if (PetscOptionsGetReal(nullptr, nullptr, "-memory", &gigabytes, nullptr) != 0 ||
      !(gigabytes > 0)) {
    throw InputError("-memory takes the gigabytes that the run may use on a node, above zero");
  }
  return 1e9 * gigabytes;
}

}  // namespace

int FactorBudget::stride(double each, double extra) const {
  const double spare = node - node_ranks * each;
  if (each + extra > process || spare < extra) return 0;
  return static_cast<int>(std::ceil(node_ranks / std::floor(std::min(1e6, spare / (extra + 1)))));
}

FactorBudget factor_budget(MPI_Comm comm) {
  const double stated = stated_memory();
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const double resident = sum_over(node, bytes_in("/proc/self/status", "RssAnon:", 0));
  const auto reusable = static_cast<double>(mallinfo2().fordblks);  // freed, and kept by malloc
  const double node_reusable = sum_over(node, reusable);
  const int node_ranks = size_of(node);
  MPI_Comm_free(&node);
  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  const double free = std::min({bytes_in("/proc/meminfo", "MemAvailable:", installed / 1024),
                                free_in_control_groups(), stated - resident});
  return {min_over(comm, std::min(stated, free + node_reusable)) / 2,
          min_over(comm, free_in_process() + reusable) / 2, max_over(comm, node_ranks)};
}

void prefer_huge_pages([[maybe_unused]] double* data, [[maybe_unused]] Index size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = 2 << 20;
  void* start = data;
  std::size_t bytes = sizeof(double) * size;
  if (std::align(page, page, start, bytes)) madvise(start, bytes / page * page, MADV_HUGEPAGE);
#endif
}

Buffer::Buffer(Index size)
    : data_(static_cast<double*>(std::aligned_alloc(64, (size / 8 + 1) * 64))), size_(size) {
  if (!data_) {
    throw ComputeError("{:.2g} GB more are not to be had; state what there is with -memory",
                       8e-9 * static_cast<double>(size));
  }
  prefer_huge_pages(data(), size);
  std::fill_n(data(), size, 0.0);
}

}  // namespace backcast
