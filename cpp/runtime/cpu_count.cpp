#include "runtime/cpu_count.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace valent {
namespace {

int quota_in(const std::string& folder) {
  long long quota = 0, period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>((quota + period - 1) / period) : 0;
}

}  // namespace

int cgroup_cpu_quota(const std::string& root) {
  int tightest = 0;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) {
      continue;
    }
    // A parent's limit binds too, and a container mounts its own group at the top.
    for (path += '/'; !path.empty();) {
      path.erase(std::min(path.size() - 1, path.rfind('/')));
      const int quota = quota_in(root + "/sys/fs/cgroup/" + controllers + path);
      if (quota && (!tightest || quota < tightest)) tightest = quota;
    }
  }
  return tightest;
}

int available_cpus() {
  int cpus = static_cast<int>(std::thread::hardware_concurrency());
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cpus = CPU_COUNT(&allowed);
#endif
  static const int quota = cgroup_cpu_quota();
  return std::max(1, quota ? std::min(cpus, quota) : cpus);
}

}  // namespace valent
