#pragma once

#include <vector>

#include "algorithms/drainage/water_exits.hpp"

namespace thalweg {

/// Links the cells of one body after another into a tree that follows the body's medial axis to its exit.
class WaterPathBuilder {
 public:
  explicit WaterPathBuilder(const WaterRoutingGrids& grids);

  /// Sets the directions of the cells of `runs`, and lowers their levels where those would rise along the
  /// new paths.
  void link_body(const BodyRuns& runs, WaterKind kind, WaterExit exit);

 private:
  /// A queue of cells that yields the greatest distance from the shore first, and equal ones in the order of
  /// their insertion. Each bucket of distances is a linked list.
  class BucketQueue {
   public:
    explicit BucketQueue(const GridContext& context) : nodes_(context.make_vector<Node>(1)) {}

    [[nodiscard]] bool empty() const { return size_ == 0; }
    void push(CellIndex cell, float distance);
    CellIndex pop();
    /// The cell after the one that was popped last, in the same bucket, or 0.
    [[nodiscard]] CellIndex peek() const { return nodes_[buckets_[top_bucket_].head].cell; }

   private:
    struct Node {
      CellIndex cell = 0;
      std::size_t next = 0;  ///< Node 0 ends a list.
    };
    struct Bucket {
      std::size_t head = 0;
      std::size_t tail = 0;
    };

    SpillableVector<Node> nodes_;
    std::vector<Bucket> buckets_;
    std::size_t free_head_ = 0;
    std::size_t top_bucket_ = 0;  ///< All higher buckets are empty.
    std::size_t size_ = 0;
  };

  void compute_shore_distances(const BodyRuns& runs);
  [[nodiscard]] CellIndex find_central_cell(const BodyRuns& runs) const;
  [[nodiscard]] int find_offshore_direction(CellIndex cell) const;
  [[nodiscard]] bool is_visited(CellIndex cell) const;
  [[nodiscard]] CellIndex get_receiver(CellIndex cell) const;
  [[nodiscard]] int choose_direction(CellIndex cell, int offshore) const;
  void enqueue_neighbours(CellIndex cell);
  void visit_cells_from(CellIndex cell);
  void raise_level_limit();

  const WaterRoutingGrids& grids_;
  Shape shape_;
  /// In cells, indexed like a grid. Only the entries of water are ever accessed, so the rest take no memory.
  SpillableVector<float> shore_distances_;
  BucketQueue queue_;
  /// A min-heap of the cells that were reached but lie above `level_limit_`.
  struct DeferredCell {
    float level;
    std::int64_t rank;
    CellIndex cell;
  };
  SpillableVector<DeferredCell> deferred_;
  SpillableVector<CellIndex> visit_order_;  ///< Kept only for a body that is not level.
  WaterExit exit_;
  int exit_x_ = 0;
  int exit_y_ = 0;
  float level_limit_ = 0;
};

}  // namespace thalweg
