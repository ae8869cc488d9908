#include "solver/schwarz.hpp"

#include "backend/fail.hpp"
#include "distributed/subdomain.hpp"
#include "krylov/compositions.hpp"

namespace sparsa::detail {
namespace {

int overlap_for(const Options& options) {
  if (is_complete(options.preconditioner)) return whole_matrix;
  return options.preconditioner == Preconditioner::schwarz ? options.schwarz.overlap : 0;
}

/// Restricting saves an exchange and usually some steps, but is not Hermitian (Cai and Sarkis,
/// 1999).
SchwarzType type_for(const Options& options) {
  if (is_complete(options.preconditioner)) return SchwarzType::restricted;
  if (options.schwarz.type != SchwarzType::automatic) return options.schwarz.type;
  const bool needs_hermitian = options.method == Method::cg || options.method == Method::minres;
  return needs_hermitian ? SchwarzType::basic : SchwarzType::restricted;
}

Borrowed travel_if(bool travels) { return travels ? Borrowed::travel : Borrowed::stay; }

/// Whatever it answers is the same on every rank, since the solver acts on it.
template <Scalar T>
class Schwarz final : public Preconditioning<T>, public Operator<T> {
 public:
  Schwarz(const Origin<T>& origin, const Options& options)
      : whole_(*origin.whole),
        overlap_(overlap_for(options)),
        type_(type_for(options)),
        work_(whole_.device()) {
    if (overlap_ > 0) subdomain_.emplace(whole_, overlap_, options.block_size);
    if (subdomain_ && origin.modes != nullptr) modes_ = extended(*subdomain_, *origin.modes);
    whole_.ranks().together([&] {
      local_ = make_preconditioning<T>({subdomain_ ? subdomain_->matrix() : whole_.diagonal,
                                           origin.op, modes_ ? &*modes_ : origin.modes},
          for_one_block(options));
    });
  }

  bool set_up(const Occasion& occasion) override {
    if (subdomain_ && occasion.has_new_values) subdomain_->refresh();
    bool has_moved = false;
    whole_.ranks().together([&] {
      try {
        has_moved = local_->set_up(occasion);
      } catch (const ZeroPivot& error) {
        throw in_whole(error);
      }
      const Offset items = subdomain_ ? Offset{2} * size() * occasion.columns : 0;
      if (work_.size() < items) work_ = Buffer<Number<T>>(whole_.device(), items);
    });
    is_rounded_ = on_any(whole_.ranks(), local_->is_rounded());
    return on_any(whole_.ranks(), has_moved);
  }

  bool apply(Op op, const Number<T>* x, Number<T>* y, Index columns,
      const FusedDot<T>& dot) const override {
    const DiagonalOperator<T> diagonal(whole_.device(), size(), local_->scaling());
    const Operator<T>& local = local_->general() != nullptr ? *local_->general() : diagonal;
    if (!subdomain_) return local.apply(op, x, y, columns, dot);

    bool reads_overlap = type_ == SchwarzType::basic || type_ == SchwarzType::restricted;
    bool adds_overlap = type_ == SchwarzType::basic || type_ == SchwarzType::interpolate;
    if (op != Op::plain) std::swap(reads_overlap, adds_overlap);
    Number<T>* in = work_.data();
    Number<T>* out = in + Offset{size()} * columns;
    subdomain_->extend(x, in, columns, travel_if(reads_overlap));
    local.apply(op, in, out, columns, {});
    subdomain_->collect(out, y, columns, travel_if(adds_overlap));
    return false;
  }

  bool reconsider(const Outcome& outcome) override {
    return on_any(whole_.ranks(), local_->reconsider(outcome));
  }

  [[nodiscard]] const Operator<T>* general() const override { return this; }
  [[nodiscard]] bool is_rounded() const override { return is_rounded_; }

  [[nodiscard]] std::string description() const override {
    if (overlap_ == whole_matrix) return "    the whole matrix on every rank\n";
    return fmt::format("    {} blocks, overlap {}; that of rank 0 has {} rows\n{}",
        whole_.ranks().size(), overlap_, size(), local_->description());
  }

 private:
  [[nodiscard]] Index size() const {
    return (subdomain_ ? subdomain_->matrix() : whole_.diagonal).rows();
  }

  static Vector<T> extended(const Subdomain<T>& subdomain, const Vector<T>& own) {
    Vector<T> wider = subdomain.matrix().left_vector(own.cols());
    {
      const auto in = own.read(Side::device);
      const auto out = wider.write(Side::device);
      subdomain.extend(numbers(in), numbers(out), own.cols(), Borrowed::travel);
    }
    return wider;
  }

  /// Gives the row the caller's number. Only its owner knows that.
  [[nodiscard]] ZeroPivot in_whole(const ZeroPivot& error) const {
    const Offset own = error.row() - (subdomain_ ? subdomain_->first_own_row() : 0);
    const bool is_own = own >= 0 && own < whole_.rows.count();
    const Offset row = is_own ? whole_.rows.original_of(own) : 0;
    const std::string local = fmt::format("row {}", error.row());
    std::string message = error.what();
    message.replace(message.find(local), local.size(),
        is_own ? fmt::format("row {}", row) : local + " of the overlapping block");
    return {is_own && std::in_range<Index>(row) ? static_cast<Index>(row) : error.row(), message};
  }

  const Distributed<T>& whole_;
  int overlap_;
  SchwarzType type_;
  std::optional<Subdomain<T>> subdomain_;
  std::optional<Vector<T>> modes_;
  std::unique_ptr<Preconditioning<T>> local_;
  Buffer<Number<T>> work_;
  bool is_rounded_ = false;
};

}  // namespace

Options for_one_block(Options options) {
  if (options.preconditioner != Preconditioner::bjacobi &&
      options.preconditioner != Preconditioner::schwarz)
    return options;
  const bool is_automatic = options.sub.preconditioner == Preconditioner::automatic;
  options.preconditioner = is_automatic ? Preconditioner::ilu : options.sub.preconditioner;
  options.sub.factor.layout = options.factor.layout;
  options.factor = options.sub.factor;
  options.sor = options.sub.sor;
  options.multigrid = options.sub.multigrid;
  return options;
}

template <Scalar T>
std::unique_ptr<Preconditioning<T>> schwarz_preconditioning(
    const Origin<T>& origin, const Options& options) {
  return std::make_unique<Schwarz<T>>(origin, options);
}

SPARSA_INSTANTIATE(schwarz_preconditioning);

}  // namespace sparsa::detail
