#include "backcast/petsc/ledger.hpp"

#include <algorithm>

#include "backcast/petsc/error.hpp"

namespace backcast {
namespace {

Phase*& innermost_phase() {
  thread_local Phase* phase = nullptr;
  return phase;
}

}  // namespace

Ledger& ledger() {
  static Ledger instance;
  return instance;
}

void progress(const std::string& message) {
  if (ledger().on_progress) ledger().on_progress(message);
}

void note(const std::string& message) {
  std::vector<std::string>& notes = ledger().notes;
  if (std::find(notes.begin(), notes.end(), message) == notes.end()) notes.push_back(message);
}

Phase::Phase(std::string name)
    : name_(std::move(name)), outer_(innermost_phase()), start_(MPI_Wtime()) {
  if (ledger().log_stages) {
    PetscLogStage stage = -1;
    check(PetscLogStageGetId(name_.c_str(), &stage));
    if (stage < 0) check(PetscLogStageRegister(name_.c_str(), &stage));
    check(PetscLogStagePush(stage));
  }
  innermost_phase() = this;
  ledger().seconds.try_emplace(name_, 0.0);
}

Phase::~Phase() {
  const double elapsed = MPI_Wtime() - start_;
  ledger().seconds[name_] += elapsed - nested_seconds_;
  if (outer_ != nullptr) outer_->nested_seconds_ += elapsed;
  innermost_phase() = outer_;
  if (ledger().log_stages) (void)PetscLogStagePop();
}

}  // namespace backcast
