#include "harness.hpp"

#include <unistd.h>

#include "backcast/petsc/error.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/file.hpp"

namespace backcast::fuzz {

std::filesystem::path as_file(std::string_view bytes, const char* name) {
  std::filesystem::path path = fmt::format("{}-{}", getpid(), name);
  std::filesystem::remove(path);  // replacing a file's content would wait for the disk
  write_file(path, bytes);
  return path;
}

}  // namespace backcast::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  // A valid file may describe a matrix as large as the memory.
  backcast::check(PetscOptionsSetValue(nullptr, "-memory", "0.05"));
  return MPI_Init(argc, argv);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    backcast::fuzz::parse({reinterpret_cast<const char*>(data), size});
  } catch (const backcast::InputError&) {
    // Refusing is right for most inputs.
  }
  backcast::ledger().notes.clear();
  return 0;
}
// NOLINTEND(readability-identifier-naming)
