#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <vector>

#include "grid/terrain.hpp"
#include "platform/parallel.hpp"

namespace thalweg {

/// Union-find with path halving.
class DisjointSets {
 public:
  /// `storage` must have one element for each member. Its values are overwritten.
  explicit DisjointSets(SpillableVector<std::uint32_t> storage) : parent_(std::move(storage)) {
    parent_.for_each_chunk([](std::size_t first, std::span<std::uint32_t> members) {
      std::iota(members.begin(), members.end(), static_cast<std::uint32_t>(first));
    });
  }

  std::uint32_t find(std::uint32_t member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }
  void prefetch(std::uint32_t member) const { parent_.prefetch(member); }
  /// Merges two sets. The root of `target` stays the root.
  void merge(std::uint32_t member, std::uint32_t target) { parent_[find(member)] = find(target); }

 private:
  SpillableVector<std::uint32_t> parent_;
};

/// Columns [first, last) of row y. `patch` is the index of one run that represents the whole patch.
struct PatchRun {
  int y;
  int first;
  int last;
  std::uint32_t patch;
};

/// The cells of `run` in an array that is indexed like a grid.
template <class T>
std::span<T> get_run_cells(const Shape& shape, const HostView<T>& cells, const PatchRun& run) {
  return cells.subspan(shape.get_index(run.first, run.y), run.last - run.first);
}

using PatchRuns = std::ranges::subrange<HostView<PatchRun>::Iterator>;

/// Sorts `runs` by patch, and calls `visit(PatchRuns)` for each patch.
template <class Visit>
void for_each_patch(const SpillableVector<PatchRun>& runs, const Visit& visit) {
  std::ranges::sort(runs, {}, [](const PatchRun& run) { return std::tuple(run.patch, run.y, run.first); });
  for (auto first = runs.begin(), last = first; first != runs.end(); first = last) {
    while (last != runs.end() && last->patch == first->patch) ++last;
    visit(PatchRuns(first, last));
  }
}

/// Sets the `patch` of each run, where patches are eight-connected. `runs` must be in storage order.
void label_runs(const GridContext& context, const SpillableVector<PatchRun>& runs);

/// The eight-connected patches of member cells, as runs in storage order. `make_row_predicate(first)` returns
/// whether column x is a member, for the row that starts at cell `first`.
template <class MakeRowPredicate>
SpillableVector<PatchRun> find_patches_by_row(const GridContext& context,
                                              const MakeRowPredicate& make_row_predicate) {
  constexpr int batch_row_count = 256;
  const Shape& shape = context.shape();
  auto runs = context.make_vector<PatchRun>();
  for (int top = 0; top < shape.row_count; top += batch_row_count) {
    std::vector<std::vector<PatchRun>> rows(std::min(batch_row_count, shape.row_count - top));
    parallel_for_each(std::ssize(rows), [&](int row) {
      const int y = top + row;
      const auto is_member = make_row_predicate(shape.get_index(0, y));
      const int column_count = shape.column_count;
      // Whole chunks are skipped by a count, which the compiler vectorises.
      const auto skip_cells = [&](int x, bool are_members) {
        constexpr int chunk_size = 32;
        for (; x + chunk_size <= column_count && is_member(x) == are_members; x += chunk_size) {
          int member_count = 0;
          for (int i = 0; i < chunk_size; ++i) member_count += is_member(x + i) ? 1 : 0;
          if (member_count != (are_members ? chunk_size : 0)) break;
        }
        while (x < column_count && is_member(x) == are_members) ++x;
        return x;
      };
      for (int first = skip_cells(0, false); first < column_count;
           first = skip_cells(rows[row].back().last, false))
        rows[row].push_back({y, first, skip_cells(first, true), 0});
    });
    for (const auto& row : rows) runs.append(row);
  }
  label_runs(context, runs);
  return runs;
}

/// The patches of cells for which `is_member(cell)` holds.
template <class Predicate>
SpillableVector<PatchRun> find_patches(const GridContext& context, const Predicate& is_member) {
  return find_patches_by_row(
      context, [&](CellIndex first) { return [&, first](int x) { return is_member(first + x); }; });
}

/// The patches of cells for which `is_member(cells[cell])` holds. It is several times as fast as the above.
template <class T, class Predicate>
SpillableVector<PatchRun> find_patches(const GridContext& context, const HostView<T>& cells,
                                       const Predicate& is_member) {
  return find_patches_by_row(context, [&](CellIndex first) {
    return [is_member, row = cells.subspan(first, context.shape().column_count).data()](int x) {
      return is_member(row[x]);
    };
  });
}

}  // namespace thalweg
