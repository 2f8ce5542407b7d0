#include "readers/unpack.hpp"

#include <climits>
#include <fcntl.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

namespace libcaps {
namespace {

// Room for the largest bundle of hipBLASLt. A decoder's window can take 128 MiB more, but only on
// the way to a file.
constexpr size_t k_most_in_memory = size_t{176} << 20;
constexpr size_t k_largest_member_in_memory = size_t{32} << 20;
constexpr size_t k_largest_window = size_t{128} << 20;

// Fresh pages cost as much as unpacking into them does, so the last block is kept for the next.
std::span<char> g_spare_block;
size_t g_memory_in_use = 0;

void free_block(std::span<char> block) {
  if (!block.empty()) {
    munmap(block.data(), block.size());
  }
}

// A context is kept for the same reason, unless it holds a large window that it has written to.
using ZstdContext = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;
ZstdContext g_spare_context(nullptr, ZSTD_freeDCtx);

class ZstdDecoder : public Decoder {
public:
  explicit ZstdDecoder(Bytes packed) : m_input{packed.data(), packed.size(), 0} {
    if (!m_context) {
      m_context.reset(ZSTD_createDCtx());
    }
    if (!m_context) {
      throw std::bad_alloc();
    }
    ZSTD_DCtx_reset(m_context.get(), ZSTD_reset_session_only);
  }

  ~ZstdDecoder() override {
    if (m_given < k_largest_member_in_memory) {
      g_spare_context = std::move(m_context);
    }
  }

  size_t read(std::span<char> buffer) override {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    while (!m_has_ended && output.pos < output.size) {
      const size_t result = ZSTD_decompressStream(m_context.get(), &output, &m_input);
      if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
        past_limit(k_largest_window, "bytes in a zstd window");
      }
      if (ZSTD_isError(result) != 0) {
        damaged(fmt::format("zstd says: {}", ZSTD_getErrorName(result)));
      }
      m_has_ended = result == 0;
      if (!m_has_ended && output.pos < output.size && m_input.pos == m_input.size) {
        damaged("a zstd stream ends early");
      }
    }
    m_given += output.pos;
    return output.pos;
  }

  [[nodiscard]] uint64_t consumed() const override { return m_input.pos; }

private:
  ZstdContext m_context = std::move(g_spare_context);
  ZSTD_inBuffer m_input;
  uint64_t m_given = 0;
  bool m_has_ended = false;
};

class ZlibDecoder : public Decoder {
public:
  explicit ZlibDecoder(Bytes packed) {
    m_stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
    m_stream.avail_in = static_cast<uInt>(std::min<size_t>(packed.size(), UINT_MAX));
    if (inflateInit(&m_stream) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~ZlibDecoder() override { inflateEnd(&m_stream); }

  size_t read(std::span<char> buffer) override {
    m_stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    m_stream.avail_out = static_cast<uInt>(buffer.size());
    while (m_result != Z_STREAM_END && m_stream.avail_out > 0) {
      m_result = inflate(&m_stream, Z_NO_FLUSH);
      if (m_result != Z_OK && m_result != Z_STREAM_END) {
        damaged(
            fmt::format("zlib says: {}", m_stream.msg != nullptr ? m_stream.msg : "it ends early"));
      }
    }
    return buffer.size() - m_stream.avail_out;
  }

  [[nodiscard]] uint64_t consumed() const override { return m_stream.total_in; }

private:
  z_stream m_stream{};
  int m_result = Z_OK;
};

class XzDecoder : public Decoder {
public:
  explicit XzDecoder(Bytes packed) {
    if (lzma_stream_decoder(&m_stream, k_largest_window * 2 / 3, 0) != LZMA_OK) {
      throw std::bad_alloc();
    }
    m_stream.next_in = reinterpret_cast<const uint8_t*>(packed.data());
    m_stream.avail_in = packed.size();
  }
  ~XzDecoder() override { lzma_end(&m_stream); }

  size_t read(std::span<char> buffer) override {
    m_stream.next_out = reinterpret_cast<uint8_t*>(buffer.data());
    m_stream.avail_out = buffer.size();
    while (m_result != LZMA_STREAM_END && m_stream.avail_out > 0) {
      m_result = lzma_code(&m_stream, LZMA_FINISH);
      if (m_result == LZMA_MEMLIMIT_ERROR) {
        past_limit(k_largest_window / 2, "bytes in an xz dictionary");
      }
      if (m_result != LZMA_OK && m_result != LZMA_STREAM_END) {
        damaged("an xz stream is corrupt or ends early");
      }
    }
    return buffer.size() - m_stream.avail_out;
  }

private:
  lzma_stream m_stream{};
  lzma_ret m_result = LZMA_OK;
};

[[noreturn]] void cannot_spill(int error) {
  throw Error(CAPS_SYSTEM_ERROR, "cannot unpack it in {} (set TMPDIR): {}", temporary_folder(),
              errno_text(error));
}

Fd nameless_file() {
  std::string path = temporary_folder() + "/libcaps-unpacked-XXXXXX";
  Fd file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) {
    cannot_spill(errno);
  }
  unlink(path.c_str());
  return file;
}

void write_pages(int file, uint64_t offset, Bytes block, const Unpacked::PageFilter& can_skip) {
  size_t start = 0;
  const auto write_up_to = [&](size_t end) {
    if (end > start) {
      lseek(file, static_cast<off_t>(offset + start), SEEK_SET);
      if (const int error = write_all(file, block.substr(start, end - start))) {
        cannot_spill(error);
      }
    }
  };
  static const std::array<char, k_page> zeros{};
  for (size_t at = 0; at < block.size(); at += k_page) {
    const Bytes page = block.substr(at, k_page);
    if ((can_skip && can_skip(offset + at, page)) || page == Bytes(zeros.data(), zeros.size())) {
      write_up_to(at);
      start = at + k_page;
    }
  }
  write_up_to(block.size());
}

} // namespace

std::string Decoder::read_text(size_t size) {
  std::string text(size, '\0');
  text.resize(read(text));
  return text;
}

std::unique_ptr<Decoder> zstd_decoder(Bytes packed) {
  return std::make_unique<ZstdDecoder>(packed);
}
std::unique_ptr<Decoder> zlib_decoder(Bytes packed) {
  return std::make_unique<ZlibDecoder>(packed);
}
std::unique_ptr<Decoder> xz_decoder(Bytes packed) { return std::make_unique<XzDecoder>(packed); }

void Unpacked::free_spare_memory() { free_block(std::exchange(g_spare_block, {})); }

Unpacked::Block::Block(size_t size) {
  memory = std::exchange(g_spare_block, {});
  if (memory.size() < size || g_memory_in_use + memory.size() > k_most_in_memory) {
    void* start = memory.empty() ? mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                 : mremap(memory.data(), memory.size(), size, MREMAP_MAYMOVE);
    if (start == MAP_FAILED) {
      free_block(memory);
      throw std::bad_alloc();
    }
    memory = {static_cast<char*>(start), size};
  }
  g_memory_in_use += memory.size();
}

Unpacked::Block::~Block() {
  g_memory_in_use -= memory.size();
  free_block(std::exchange(g_spare_block, memory));
}

Unpacked::Unpacked(FileBuilder& builder, Decoder& decoder, std::optional<uint64_t> size,
                   const PageFilter& can_skip) {
  check_limit(size.value_or(0), k_largest_unpacked, "unpacked bytes");
  builder.reading.count_unpacked(size.value_or(0));
  builder.show_progress();
  // What is inside an archive shares the memory with that archive's own decoder.
  const size_t room = builder.reading.nesting > 0 ? k_largest_member_in_memory : k_most_in_memory;
  if (size && g_memory_in_use + *size < room) {
    if (g_spare_block.size() > room) {
      free_spare_memory();
    }
    // The byte to spare shows a stream that is too long, and makes the decoder check its end.
    const std::span<char> memory = m_block.emplace(*size + 1).memory.first(*size + 1);
    m_bytes = {memory.data(), decoder.read(memory)};
  } else {
    free_spare_memory();
    spill(builder, decoder, size, can_skip);
  }
  if (size && m_bytes.size() != *size) {
    damaged(fmt::format("a stream does not unpack to its stated {} bytes", *size));
  }
}

void Unpacked::spill(FileBuilder& builder, Decoder& decoder, std::optional<uint64_t> size,
                     const PageFilter& can_skip) {
  const Fd file = nameless_file();
  std::vector<char> block(64 * k_page);
  uint64_t written = 0;
  for (size_t count = block.size(); count == block.size() && written <= size.value_or(written);) {
    count = decoder.read(block);
    write_pages(file.get(), written, {block.data(), count}, can_skip);
    check_limit(written += count, k_largest_unpacked, "unpacked bytes");
    builder.reading.count_unpacked(size ? 0 : count);
    builder.show_progress();
  }
  if (ftruncate(file.get(), static_cast<off_t>(written)) != 0) {
    cannot_spill(errno);
  }
  m_bytes = m_file.emplace(fmt::format("/proc/self/fd/{}", file.get())).bytes();
  if (m_bytes.size() != written) {
    cannot_spill(errno);
  }
}

} // namespace libcaps
