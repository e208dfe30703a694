#pragma once

#include <string_view>

#include "cache/storage/entry.hpp"

// Checks outputs on their way into the cache, and writes them on their way out.
namespace cukit {

// Whether the bytes look like a complete file of this kind. ptxas reports success even when the disk is full.
bool is_whole_output(const Path& file, std::string_view bytes);

// Returns the note sections of a whole 64-bit ELF file, and none for other bytes.
std::vector<std::string_view> note_sections(std::string_view elf);

// The file appears whole or not at all. A hard link to the old file keeps its content, and a symbolic link
// is written through. Throws an Error when it cannot be written.
void write_output_file(const Path& file, std::string_view bytes);

// Writes each content to its file. Returns false if one is not whole, or cannot be written.
bool restore_files(const Strings& contents, const Paths& files);

// Throws an Error if a fresh result differs from the stored one.
void verify_same(const CacheEntry& stored, const CacheEntry& fresh, const Paths& files);

}  // namespace cukit
