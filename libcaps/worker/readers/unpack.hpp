// Compressed streams, unpacked within a bound on memory.
#pragma once

#include "readers/reading.hpp"
#include "support/file.hpp"

#include <memory>

namespace libcaps {

class Decoder {
public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  // Fills the buffer unless the stream ends first, and returns how much it gave.
  virtual size_t read(std::span<char> buffer) = 0;

  // The packed bytes that it has used.
  [[nodiscard]] virtual uint64_t consumed() const { return 0; }

  // The next bytes, up to `size`.
  std::string read_text(size_t size);
};

// Each decodes the one stream at the start of `packed`.
std::unique_ptr<Decoder> zstd_decoder(Bytes packed);
std::unique_ptr<Decoder> zlib_decoder(Bytes packed);
std::unique_ptr<Decoder> xz_decoder(Bytes packed);

inline constexpr size_t k_page = 4096;

// A whole stream: in memory while that has room, else in a temporary file with no name.
class Unpacked {
public:
  // Is shown each page on its way to a file, and says whether it may be left as a hole.
  using PageFilter = std::function<bool(uint64_t offset, Bytes page)>;

  // `size` is what the container says, if it does. The stream must be as long.
  Unpacked(FileBuilder& builder, Decoder& decoder, std::optional<uint64_t> size,
           const PageFilter& can_skip = {});

  [[nodiscard]] Bytes bytes() const { return m_bytes; }

  // The memory of the last one is kept for the next, until this is called.
  static void free_spare_memory();

private:
  class Block {
  public:
    explicit Block(size_t size);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();

    std::span<char> memory;
  };

  void spill(FileBuilder& builder, Decoder& decoder, std::optional<uint64_t> size,
             const PageFilter& can_skip);

  std::optional<Block> m_block;
  std::optional<MappedFile> m_file;
  Bytes m_bytes;
};

} // namespace libcaps
