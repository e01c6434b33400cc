#include "backcast/petsc/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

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

double stated_memory() {
  double gigabytes = unlimited;
  if (PetscOptionsGetReal(nullptr, nullptr, "-memory", &gigabytes, nullptr) != 0 ||
      !(gigabytes > 0)) {
    throw InputError("-memory takes the gigabytes that the run may use on a node, above zero");
  }
  return 1e9 * gigabytes;
}

}  // namespace

double free_on_node(double held, double reusable) {
  const double stated = stated_memory();
  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  const double free = std::min({bytes_in("/proc/meminfo", "MemAvailable:", installed / 1024),
                                free_in_control_groups(), stated - held});
  return std::min(stated, free + reusable);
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

double resident_bytes() { return bytes_in("/proc/self/status", "RssAnon:", 0); }

}  // namespace backcast
