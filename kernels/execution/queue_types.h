// The types that the host and the kernels of a work queue share. queue.cl describes the algorithm.
#pragma once

#include "common/shared_types.h"

SHARED_TYPES_BEGIN

enum {
  QUEUE_MEASURE,  // Only reports worker_state_bytes.
  QUEUE_BEGIN,
  QUEUE_RESUME,
  QUEUE_WORKER_PER_SEED  // One unbounded launch, as a baseline for benchmarks.
};

typedef struct QueuePlan {
  uint64_t seed_count;
  uint32_t worker_count;
  uint32_t max_step_count;  // For each worker in this launch.
  uint32_t seeds_per_batch;
  uint32_t mode;
} QueuePlan;

typedef struct QueueCounters {
  uint32_t batch_count;           // Batches of seeds taken so far.
  uint32_t retired_worker_count;  // Workers that found no seed left.
  uint32_t worker_state_bytes;
} QueueCounters;

SHARED_TYPES_END
