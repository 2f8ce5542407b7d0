// One function for each kind of file. Each throws an Error that does not yet name the file.
#pragma once

#include "readers/reading.hpp"

namespace libcaps {

// How a file came to be read, which decides how hard it is looked at.
enum class Found { by_name, in_folder, in_static_archive };

inline constexpr size_t k_magic_size = 512;

// Whether a file with this name and these first k_magic_size bytes is worth reading whole.
bool may_matter(std::string_view path, Bytes start);

// A file that is too short to show its format is cut if its name is a binary's. A full disk or a
// broken download leaves such files.
void refuse_cut_start(std::string_view path, Bytes start);

// Whether all that matters of a file is that it is there, as with most of Tensile's data.
bool counts_by_name_alone(std::string_view path);

// Goes by the magic.
void read_contents(FileBuilder& builder, Bytes bytes, Found found);

// Reports what `read` finds in one file, or the error that it throws.
void report_file(Reading& reading, const std::string& path,
                 const std::function<void(FileBuilder&)>& read);

void read_host_elf(FileBuilder& builder, Bytes image, Found found);
void read_kpack(FileBuilder& builder, Bytes bytes);
void read_aotriton(FileBuilder& builder, Bytes bytes);

// Static archives, wheels and other zips, tars, and streams of gzip, xz, zstd or bzip2.
bool is_archive(Bytes start);
void read_archive(FileBuilder& builder, Bytes bytes, Found found);

} // namespace libcaps
