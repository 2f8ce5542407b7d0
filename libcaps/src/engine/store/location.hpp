#pragma once

#include "support/text.hpp"

#include <sys/stat.h>

namespace libcaps {

struct CacheLocation {
  std::string folder;
  std::string note;         // why it is not the folder that was asked for, if it is not
  bool could_stall = false; // it is on FUSE, behind which there may be anything
};

// `named`, else CAPS_CACHE_DIR, else libcaps in the XDG cache folder. Empty if there is no home.
std::string requested_cache_folder(const std::string& named);

// That folder, or with no home or on a network file system, a folder of this user's under TMPDIR.
CacheLocation locate_cache(const std::string& named);

// Whether only this user and root, or a group that they chose, can change the file.
bool is_private(const struct stat& file);

// Makes the folder if it is missing. Throws if that fails, or if others could plant answers in it.
void prepare_cache_folder(const std::string& folder);

// 64 MiB, or CAPS_CACHE_SIZE.
uint64_t cache_size_limit();

// Such as "64M", or a number of bytes. Throws CAPS_BAD_INPUT, naming `what`.
uint64_t parse_size(std::string_view text, std::string_view what);

} // namespace libcaps
