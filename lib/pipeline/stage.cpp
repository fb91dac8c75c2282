#include "pipeline/stage.hpp"

#include <algorithm>
#include <set>

namespace thalweg {

std::vector<const Option*> collect_options(const Dependencies& dependencies) {
  std::vector<const Option*> options;
  std::set<const StageBase*> visited_stages;
  std::vector queue{&dependencies};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Dependencies& current = *queue[next];
    for (const Option* option : current.options) {
      if (!std::ranges::contains(options, option)) options.push_back(option);
    }
    for (const StageBase* stage : current.stages) {
      if (visited_stages.insert(stage).second) queue.push_back(&stage->dependencies);
    }
  }
  return options;
}

}  // namespace thalweg
