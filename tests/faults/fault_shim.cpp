// Preloaded into the real binary, this fails one of its writes, syncs or renames.
//
//   FAULT_AT=N        the Nth such call, counted from 1
//   FAULT_KIND=KIND   io (that call fails), full (it and all later ones fail) or kill
//   FAULT_LOG=FILE    gets a line "CALL PATH" per counted call, with " FAULT" after a failed one
//
// Only regular files and directories count, and no child process inherits the fault.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>

namespace {

std::string take_setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

struct Plan {
  long at = std::strtol(take_setting("FAULT_AT").c_str(), nullptr, 10);
  std::string kind = take_setting("FAULT_KIND");
  int log =
      ::open(take_setting("FAULT_LOG").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  std::atomic<long> calls{0};

  Plan() { ::unsetenv("LD_PRELOAD"); }
};

Plan plan;

bool fails(const std::string& call, const std::string& path) {
  const long number = ++plan.calls;
  const bool fault =
      plan.at > 0 && (number == plan.at || (number > plan.at && plan.kind == "full"));
  const std::string line = call + " " + path + (fault ? " FAULT\n" : "\n");
  if (plan.log >= 0) ::syscall(SYS_write, plan.log, line.data(), line.size());
  if (fault && plan.kind == "kill") ::raise(SIGKILL);
  if (fault) errno = plan.kind == "full" ? ENOSPC : EIO;
  return fault;
}

bool fails(const std::string& call, int descriptor) {
  struct stat status{};
  if (descriptor <= STDERR_FILENO || ::fstat(descriptor, &status) != 0 ||
      !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
    return false;
  }
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return fails(call,
               ::readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "?");
}

template <class Result, class... Arguments>
Result real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

extern "C" {

ssize_t write(int fd, const void* buf, size_t n) {
  return fails("write", fd) ? -1 : real<ssize_t>("write", fd, buf, n);
}

ssize_t pwrite64(int fd, const void* buf, size_t n, off64_t offset) {
  return fails("write", fd) ? -1 : real<ssize_t>("pwrite64", fd, buf, n, offset);
}

int ftruncate64(int fd, off64_t length) noexcept {
  return fails("truncate", fd) ? -1 : real<int>("ftruncate64", fd, length);
}

int fsync(int fd) {
  return fails("sync", fd) ? -1 : real<int>("fsync", fd);
}

int fdatasync(int fildes) {
  return fails("sync", fildes) ? -1 : real<int>("fdatasync", fildes);
}

int rename(const char* old, const char* target) noexcept {
  return fails("rename", target) ? -1 : real<int>("rename", old, target);
}
}
