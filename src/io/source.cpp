// From files, whatever their format, to matrices and vectors on a device.
#include "backend/log.hpp"
#include "backend/transfer.hpp"
#include "io/memory.hpp"
#include "io/reader.hpp"
#include "matrix/state.hpp"

namespace sparsa {

using namespace detail;

namespace {

template <Scalar T>
Vector<T> vector_of(Entries entries, const Device& device) {
  const Shape shape = entries.shape;
  const Buffer<T> block = to_block<T>(std::move(entries));
  return {shape, block.span(), device};
}

}  // namespace

class Source::File {
 public:
  explicit File(const std::filesystem::path& path, ReadOptions options = {})
      : assume_double_(options.assume_double),
        input_(path, std::move(options.progress)),
        reader_(open_reader(input_)) {}

  [[nodiscard]] const Reader& reader() const { return *reader_; }

  enum class Parts : std::uint8_t { matrix, system };

  template <Scalar T>
  System<T> system(Parts parts, const Device& device) {
    const Logged logged("MatLoad", device);
    reader_->require_matrix();
    System<T> system{matrix_of<T>(read<T>(), device), {}};
    if (parts == Parts::system) {
      std::optional<Entries> side = reader_->right_hand_side(wanted<T>());
      if (side && side->shape.rows == system.A.rows()) {
        system.b = vector_of<T>(std::move(*side), device);
      }
    }
    input_.finish();
    return system;
  }

  template <Scalar T>
  Vector<T> vector(const Device& device) {
    const Logged logged("VecLoad", device);
    Vector<T> x = vector_of<T>(read<T>(), device);
    input_.finish();
    return x;
  }

 private:
  template <Scalar T>
  [[nodiscard]] Wanted wanted() const {
    return {item_type<T>, assume_double_};
  }

  template <Scalar T>
  Entries read() {
    if (reader_->outline().field == Field::complex && !is_complex<T>) {
      refuse_complex(input_.name(), scalar_name<T>);
    }
    return reader_->read(wanted<T>());
  }

  template <Scalar T>
  static Matrix<T> matrix_of(Entries entries, const Device& device) {
    const Shape shape = entries.shape;
    // A few bytes can name a vast empty matrix, which is of no use without its two vectors.
    require_memory(fmt::format("{}: a matrix of {} x {} with its vectors", entries.name, shape.rows,
                       shape.cols),
        static_cast<double>(sizeof(Offset) * shape.rows + sizeof(T) * (shape.rows + shape.cols)),
        device);
    Csr<T> A = to_csr<T>(std::move(entries));
    return make_matrix(std::make_shared<Pattern>(shape, moved_to(device, std::move(A.offsets)),
                           moved_to(device, std::move(A.columns))),
        moved_to(device, std::move(A.values)));
  }

  bool assume_double_;
  InputFile input_;
  std::unique_ptr<Reader> reader_;
};

Source::Source(std::string file_or_spec, ReadOptions options) : name_(std::move(file_or_spec)) {
  if (std::error_code unknown; is_spec(name_) && !std::filesystem::exists(name_, unknown)) {
    outline_ = {.shape = shape_of_spec(name_), .field = field_of_spec(name_), .format = "spec"};
  } else {
    file_ = std::make_unique<File>(name_, std::move(options));
    outline_ = file_->reader().outline();
  }
}

Source::Source(Source&&) noexcept = default;
Source& Source::operator=(Source&&) noexcept = default;
Source::~Source() = default;

void Source::require_matrix() const {
  if (file_) file_->reader().require_matrix();
}

template <Scalar T>
Matrix<T> read_matrix(const std::filesystem::path& path, const Device& device) {
  return Source::File(path).system<T>(Source::File::Parts::matrix, device).A;
}

template <Scalar T>
Vector<T> read_vector(const std::filesystem::path& path, const Device& device) {
  return Source::File(path).vector<T>(device);
}

template <Scalar T>
Matrix<T> load_matrix(Source source, const Device& device) {
  if (source.file() == nullptr) return generate<T>(source.name(), device);
  return source.file()->system<T>(Source::File::Parts::matrix, device).A;
}

template <Scalar T>
System<T> load_system(Source source, const Device& device) {
  if (source.file() == nullptr) return {generate<T>(source.name(), device), {}};
  return source.file()->system<T>(Source::File::Parts::system, device);
}

template <Scalar T>
Vector<T> load_vector(Source source, const Device& device) {
  if (source.file() == nullptr) {
    fail("{}: a spec makes a sparse matrix, not a vector", source.name());
  }
  return source.file()->vector<T>(device);
}

SPARSA_INSTANTIATE(read_matrix);
SPARSA_INSTANTIATE(read_vector);
SPARSA_INSTANTIATE(load_matrix);
SPARSA_INSTANTIATE(load_system);
SPARSA_INSTANTIATE(load_vector);

}  // namespace sparsa
