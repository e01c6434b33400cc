#pragma once

#include <fmt/format.h>
#include <petscsys.h>

#include <exception>
#include <functional>
#include <stdexcept>
#include <utility>

namespace backcast {

/// A failure whose message is meant for the user. Collective functions throw it on every rank.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The input is at fault. The message names the file and line, or the option, and the remedy.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A computation failed, or did not reach the accuracy asked of it.
class ComputeError : public Error {
 public:
  using Error::Error;
};

/// Turns a PETSc or SLEPc error code into an exception.
void check(PetscErrorCode code);

/// Runs work that does not communicate. If it throws on any rank, every rank throws the error
/// of the lowest such rank. Collective.
void together(MPI_Comm comm, const std::function<void()>& work);

/// Runs work on rank 0 alone, and shares its failure with all ranks. Collective.
void on_root(MPI_Comm comm, const std::function<void()>& work);

/// Keeps an exception while PETSc's C frames unwind; the next failing check() rethrows it.
PetscErrorCode park(std::exception_ptr error) noexcept;

/// The body of a callback that PETSc calls.
template <class Work>
PetscErrorCode guarded(const Work& work) noexcept {
  try {
    work();
    return PetscErrorCode{};
  } catch (...) {
    return park(std::current_exception());
  }
}

/// While it lives, PETSc returns its errors to check() instead of printing or aborting.
class QuietErrors {
 public:
  QuietErrors();
  ~QuietErrors();
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
};

}  // namespace backcast
