#include "backcast/linalg/checkpoint.hpp"

#include <bit>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "backcast/petsc/error.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/file.hpp"
#include "journal.hpp"

namespace backcast {
namespace {

namespace fs = std::filesystem;
using Results = std::span<Block* const>;

constexpr double hoped_bytes_per_second = 1e9;

template <class T>
std::string_view bytes_of(const T* values, Index count) {
  return {reinterpret_cast<const char*>(values), sizeof(T) * count};
}

/// One hash of every rank's, the same on all.
std::uint64_t over_ranks(MPI_Comm comm, Digest digest) {
  const auto own = std::bit_cast<std::int64_t>(digest.add(rank_of(comm)).value());
  return std::bit_cast<std::uint64_t>(reduce_over(comm, own, MPI_BXOR));
}

/// It covers all ranks, so it also shows if their shares come from different attempts.
std::uint64_t stamp_of(MPI_Comm comm, Results results) {
  Digest digest;
  for (const Block* block : results) digest.add(*block);
  return over_ranks(comm, digest);
}

void write_identity(const fs::path& path, const Checkpoint::Identity& identity) {
  std::ostringstream lines;
  for (const auto& [name, value] : identity) {
    lines << std::quoted(name) << ' ' << std::quoted(value) << '\n';
  }
  const fs::path draft = fs::path(path).concat(".new");
  write_file(draft, lines.str());
  flush_to_disk(draft);
  fs::rename(draft, path);
}

void require_identity(const fs::path& path, Checkpoint::Identity now) {
  Checkpoint::Identity before;
  std::ifstream lines(path);
  for (std::string name, value; lines >> std::quoted(name) >> std::quoted(value);) {
    before[name] = value;
    now.try_emplace(name, "not given");
  }
  for (const auto& [name, value] : now) {
    const std::string& earlier = before.try_emplace(name, "not given").first->second;
    if (earlier == value) continue;
    throw InputError(
        "-out holds the checkpoint of an unfinished run with other inputs: {} was {} and is now "
        "{}; repeat that run to resume it, choose another -out, or delete {}",
        name, earlier, value, path.parent_path().string());
  }
}

}  // namespace

Digest& Digest::add(std::string_view bytes) {
  const std::hash<std::string_view> hash;
  const std::array<std::uint64_t, 2> chain{value_, hash(bytes)};
  value_ = hash(bytes_of(chain.data(), 2));
  return *this;
}

Digest& Digest::add(double number) { return add(bytes_of(&number, 1)); }

Digest& Digest::add(std::span<const double> numbers) {
  return add(bytes_of(numbers.data(), std::ssize(numbers)));
}

Digest& Digest::add(const BlockView& block) {
  if (block.outerStride() != block.cols()) return add(Block(block));
  return add(static_cast<double>(block.cols())).add(bytes_of(block.data(), block.size()));
}

Digest& Digest::add(const SparseRows& rows) {
  if (!rows.isCompressed()) return add(SparseRows(rows.pruned()));
  return add(bytes_of(rows.outerIndexPtr(), rows.rows() + 1))
      .add(bytes_of(rows.innerIndexPtr(), rows.nonZeros()))
      .add(bytes_of(rows.valuePtr(), rows.nonZeros()));
}

Digest& Digest::add(Mat matrix) { return matrix != nullptr ? add(local_rows(matrix)) : *this; }

class Checkpoint::Store {
 public:
  /// Null outside the life of a Checkpoint, and within a stage.
  static inline Store* open = nullptr;

  Store(MPI_Comm comm, fs::path folder, std::function<Identity()> identity, Policy policy)
      : comm_(comm),
        folder_(std::move(folder)),
        identity_(std::move(identity)),
        policy_(policy),
        counted_from_(MPI_Wtime()) {
    on_root(comm_, [&] {
      identified_ = fs::exists(folder_ / "identity");
      if (identified_) require_identity(folder_ / "identity", identity_());
    });
    together(comm_, [&] { journal_.emplace(folder_ / fmt::format("rank{}", rank_of(comm_))); });
    resuming_ = any_rank(comm_, journal_->has_unread());
    if (!resuming_) counted_from_ += policy_.grace_seconds;
  }

  Tally tally;

  [[nodiscard]] bool covers(MPI_Comm comm) const { return size_of(comm) == size_of(comm_); }

  void run(const StageInputs& inputs, Results results, const std::function<void()>& compute) {
    std::optional<std::uint64_t> key;
    if (resuming_) key = key_of(inputs);
    if (key && restore(*key, results)) return;
    const double start = MPI_Wtime();
    compute();
    if (any_rank(comm_, !worth_saving(results, MPI_Wtime() - start))) return;
    const double saving = MPI_Wtime();
    save(key ? *key : key_of(inputs), results);
    tally.seconds += MPI_Wtime() - saving;
  }

 private:
  [[nodiscard]] std::uint64_t key_of(const StageInputs& inputs) const {
    Digest digest;
    inputs(digest);
    return over_ranks(comm_, digest);
  }

  bool restore(std::uint64_t key, Results results) {
    std::optional<Journal::Record> record;
    together(comm_, [&] { record = journal_->take(key); });
    resuming_ = any_rank(comm_, journal_->has_unread());
    if (any_rank(comm_, !record || record->blocks.size() != results.size())) return false;
    std::vector<Block*> found;
    for (Block& block : record->blocks) found.push_back(&block);
    if (any_rank(comm_, stamp_of(comm_, found) != record->stamp)) return false;
    for (std::size_t i = 0; i < results.size(); ++i) *results[i] = std::move(*found[i]);
    progress(fmt::format("resuming: {} stages restored", ++tally.restored));
    return true;
  }

  [[nodiscard]] bool worth_saving(Results results, double seconds) const {
    double bytes = 0;
    for (const Block* block : results) bytes += sizeof(double) * static_cast<double>(block->size());
    const double allowed = policy_.time_share * (MPI_Wtime() - counted_from_);
    if (given_up_ || seconds < policy_.least_seconds ||
        !(tally.seconds + bytes / hoped_bytes_per_second <= allowed)) {
      return false;
    }
    if (rank_of(comm_) != 0) return true;
    // The results keep at least as much of the disk as the checkpoint has taken.
    std::error_code unknown;
    return size_of(comm_) * (static_cast<double>(journal_->bytes()) + 2 * bytes) <
           static_cast<double>(fs::space(folder_, unknown).available);
  }

  void save(std::uint64_t key, Results results) {
    const std::uint64_t stamp = stamp_of(comm_, results);
    const std::int64_t before = journal_->bytes();
    try {
      on_root(comm_, [&] {
        if (!std::exchange(identified_, true)) write_identity(folder_ / "identity", identity_());
      });
      together(comm_, [&] { journal_->append(key, stamp, results); });
      ++tally.saved;
      tally.bytes += journal_->bytes() - before;
    } catch (const Error& error) {
      journal_->discard();
      given_up_ = true;
      resuming_ = false;
      note(fmt::format("The checkpoint was dropped to leave room for the results: {}.",
                       error.what()));
    }
  }

  MPI_Comm comm_;
  fs::path folder_;
  std::function<Identity()> identity_;
  Policy policy_;
  double counted_from_;
  std::optional<Journal> journal_;
  bool identified_ = false;  // known to rank 0
  bool resuming_ = false;
  bool given_up_ = false;
};

Checkpoint::Checkpoint(MPI_Comm comm, fs::path folder, std::function<Identity()> identity,
                       Policy policy)
    : store_(std::make_unique<Store>(comm, std::move(folder), std::move(identity), policy)) {
  Store::open = store_.get();
}

Checkpoint::~Checkpoint() { Store::open = nullptr; }

const Checkpoint::Tally& Checkpoint::tally() const { return store_->tally; }

void checkpointed(MPI_Comm comm, const StageInputs& inputs, std::initializer_list<Block*> results,
                  const std::function<void()>& compute) {
  using Store = Checkpoint::Store;
  if (Store::open == nullptr || !inputs || !Store::open->covers(comm)) return compute();
  const std::unique_ptr<Store, void (*)(Store*)> store(std::exchange(Store::open, nullptr),
                                                       [](Store* own) { Store::open = own; });
  store->run(inputs, results, compute);
}

}  // namespace backcast
