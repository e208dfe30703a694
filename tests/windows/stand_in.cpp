// Stands in, under Wine, for a Windows program that cannot be had, such as cl.exe. It hands its arguments and
// environment to the Linux script NAME.exe.py beside it, and passes on what that script answers.
#include <windows.h>

#include <cstdio>
#include <string>

namespace {

template <typename Function>
Function* wine_function(const char* library, const char* name) {
  return reinterpret_cast<Function*>(
      reinterpret_cast<void (*)()>(GetProcAddress(GetModuleHandleA(library), name)));
}

char* unix_name(const std::wstring& file) {
  return wine_function<char*(const wchar_t*)>("kernel32", "wine_get_unix_file_name")(file.c_str());
}

// UTF-16 fields, each ended by a null: the folder, the number of arguments, those, and the variables.
void write_request(const std::wstring& file, int count, wchar_t** arguments) {
  std::wstring request = _wgetcwd(nullptr, 0);
  request += L'\0' + std::to_wstring(count) + L'\0';
  for (int index = 0; index < count; ++index) request.append(arguments[index]).push_back(L'\0');
  for (wchar_t** entry = _wenviron; *entry != nullptr; ++entry) request.append(*entry).push_back(L'\0');
  std::FILE* const stream = _wfopen(file.c_str(), L"wb");
  std::fwrite(request.data(), sizeof(wchar_t), request.size(), stream);
  std::fclose(stream);
}

void pass_on(const std::wstring& file, DWORD stream) {
  std::FILE* const answer = _wfopen(file.c_str(), L"rb");
  if (answer == nullptr) return;
  char bytes[65536];
  while (const std::size_t count = std::fread(bytes, 1, sizeof bytes, answer)) {
    DWORD written = 0;
    WriteFile(GetStdHandle(stream), bytes, static_cast<DWORD>(count), &written, nullptr);
  }
  std::fclose(answer);
  DeleteFileW(file.c_str());
}

}  // namespace

int wmain(int count, wchar_t** arguments) {
  wchar_t own_file[4096];
  GetModuleFileNameW(nullptr, own_file, 4096);
  const std::wstring request = LR"(C:\windows\temp\stand-in-)" + std::to_wstring(GetCurrentProcessId());
  write_request(request, count, arguments);
  // A script that came out of an archive is not executable.
  char python[] = "/usr/bin/python3";
  char without_site[] = "-S";
  char* const script[] = {python, without_site, unix_name(std::wstring(own_file) + L".py"),
                          unix_name(request), nullptr};
  const int status = wine_function<int(char* const*, int)>("ntdll", "__wine_unix_spawnvp")(script, TRUE);
  pass_on(request + L".err", STD_ERROR_HANDLE);
  pass_on(request + L".out", STD_OUTPUT_HANDLE);
  DeleteFileW(request.c_str());
  return status;
}
