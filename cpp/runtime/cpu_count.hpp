#pragma once

#include <string>

namespace valent {

// The CPUs that this process may keep busy: its affinity mask, capped by its container's quota.
int available_cpus();

// The tightest cgroup (v1 or v2) quota in CPUs, rounded up, or 0 for none. Tests pass a `root`.
int cgroup_cpu_quota(const std::string& root = "");

}  // namespace valent
