// Preloaded into the real binary, this fails one of its writes, syncs or renames.
//
//   FAULT_AT=N        the Nth such call, counted from 1
//   FAULT_KIND=KIND   io (that call fails), full (it and all later ones fail) or kill
//   FAULT_LOG=FILE    gets a line "CALL PATH" per counted call, with " FAULT" after a failed one
//   FAULT_DISK=DIR    gets what each sync makes durable, which is all that a power cut leaves:
//                     DIR/INODE is a file's bytes, or a directory's lines "INODE d|f NAME"
//   FAULT_ACCEPTS=N   the first N calls of accept4 fail, as for a client that has given up
//   FAULT_NFS=DIR     statfs says that all under DIR is on NFS
//
// Only regular files and directories count, and no child process inherits the fault.

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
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
  std::string disk = take_setting("FAULT_DISK");
  std::string nfs = take_setting("FAULT_NFS");
  std::atomic<long> calls{0};
  std::atomic<long> failing_accepts{
      std::strtol(take_setting("FAULT_ACCEPTS").c_str(), nullptr, 10)};
  std::string preload = take_setting("LD_PRELOAD");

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

// What is opened here stays open. Closing would drop the process's locks on that file, and would
// let its inode number be used again.
void record_sync(int descriptor) {
  struct stat status{};
  if (plan.disk.empty() || ::fstat(descriptor, &status) != 0) return;
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  const std::string name = plan.disk + "/" + std::to_string(status.st_ino);
  const int copy = ::open(name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  const int source = ::open(link.c_str(), O_RDONLY | O_CLOEXEC);
  if (copy < 0 || source < 0) std::abort();
  if (S_ISDIR(status.st_mode)) {
    for (const auto& entry : std::filesystem::directory_iterator{link}) {
      if (::fstat(::open(entry.path().c_str(), O_PATH | O_CLOEXEC), &status) != 0) continue;
      const std::string line = std::to_string(status.st_ino) +
                               (S_ISDIR(status.st_mode) ? " d " : " f ") +
                               entry.path().filename().string() + "\n";
      ::syscall(SYS_write, copy, line.data(), line.size());
    }
  } else {
    while (::sendfile(copy, source, nullptr, std::size_t{1} << 30) > 0) {
    }
  }
  ::close(copy);
}

int sync_unless_failing(const char* name, int descriptor) {
  if (fails("sync", descriptor)) return -1;
  record_sync(descriptor);
  return real<int>(name, descriptor);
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
  return sync_unless_failing("fsync", fd);
}

int fdatasync(int fildes) {
  return sync_unless_failing("fdatasync", fildes);
}

int rename(const char* old, const char* target) noexcept {
  return fails("rename", target) ? -1 : real<int>("rename", old, target);
}

int statfs(const char* file, struct statfs* buf) noexcept {
  const int result = real<int>("statfs", file, buf);
  if (!plan.nfs.empty() && std::filesystem::absolute(file).string().starts_with(plan.nfs))
    buf->f_type = NFS_SUPER_MAGIC;
  return result;
}

// A handler runs without the shim, but the program that an import hands over to has it.
int execv(const char* path, char* const argv[]) noexcept {
  if (std::string_view{path}.ends_with("/omnigraph-import"))
    ::setenv("LD_PRELOAD", plan.preload.c_str(), 1);
  return real<int>("execv", path, argv);
}

int accept4(int fd, sockaddr* addr, socklen_t* addr_len, int flags) {
  if (plan.failing_accepts-- <= 0) return real<int>("accept4", fd, addr, addr_len, flags);
  fails("accept", "");
  errno = ECONNABORTED;
  return -1;
}
}
