// Runs particles of very different lifetimes on a fixed set of workers. A worker whose particle has finished
// takes a new seed, as a wavefront path tracer regenerates rays. queue.hpp is the host side.
//
// A client defines these, then includes this file:
//
//   Particle   The state that changes at each step. It is saved between launches, so it holds no pointers.
//   Scene      What the three functions share: the kernel's buffers and parameters.
//   bool start_particle(Scene*, ulong seed, Particle*)   False if this seed has no particle.
//   bool step_particle(Scene*, Particle*)                A bounded amount of work. False after the last step.
//   void finish_particle(Scene*, Particle*)
//
// Its kernel takes QUEUE_PARAMETERS first, and calls run_worker(QUEUE_ARGUMENTS, &scene).
//
// A worker is one work-item or, with QUEUE_WORK_GROUP defined, a whole work-group. The work-items of such a
// worker get the same seed, each keeps its own Particle, and their functions must return the same values.
// The Scene then needs a `local uint* shared_batch`.
#pragma once

#include "common/grid.cl"
#include "execution/queue_types.h"

// The steps that a worker takes before it may start a new particle. A GPU's work-items run in lockstep, so
// each start stalls the others.
#ifndef QUEUE_BURST
#define QUEUE_BURST (DEVICE_IS_CPU ? 256 : 8)
#endif

enum { WORKER_IDLE, WORKER_BUSY, WORKER_RETIRED };

typedef struct {
  Particle particle;
  ulong next_seed;
  uint remaining_seed_count, state;
} WorkerState;

#define QUEUE_PARAMETERS \
  QueuePlan queue_plan, global QueueCounters *queue_counters, global WorkerState *queue_states
#define QUEUE_ARGUMENTS queue_plan, queue_counters, queue_states

#ifdef QUEUE_WORK_GROUP
#define WORKER_INDEX get_group_id(0)
#define IS_WORKER_LEADER (get_local_id(0) == 0)
INLINE uint take_seed_batch(global QueueCounters* counters, Scene* scene) {
  if (IS_WORKER_LEADER) *scene->shared_batch = atomic_inc(&counters->batch_count);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint batch = *scene->shared_batch;
  barrier(CLK_LOCAL_MEM_FENCE);
  return batch;
}
#else
#define WORKER_INDEX get_global_id(0)
#define IS_WORKER_LEADER true
INLINE uint take_seed_batch(global QueueCounters* counters, Scene* scene) {
  return atomic_inc(&counters->batch_count);
}
#endif

// Makes at most plan.max_step_count calls of step_particle, and as many of start_particle.
INLINE void run_worker(QueuePlan plan, global QueueCounters* counters, global WorkerState* saved_states,
                       Scene* scene) {
  const size_t index = get_global_id(0);
  Particle particle;
  if (plan.mode == QUEUE_MEASURE) {
    if (index == 0) counters->worker_state_bytes = sizeof(WorkerState);
    return;
  }
  if (WORKER_INDEX >= plan.worker_count) return;

  ulong next_seed = 0;
  uint remaining_seed_count = 0, state = WORKER_IDLE;
  if (plan.mode == QUEUE_RESUME) {
    state = saved_states[index].state;
    if (state == WORKER_RETIRED) return;
    particle = saved_states[index].particle;
    next_seed = saved_states[index].next_seed;
    remaining_seed_count = saved_states[index].remaining_seed_count;
  } else if (plan.mode == QUEUE_WORKER_PER_SEED) {
    next_seed = WORKER_INDEX;
    remaining_seed_count = 1;
  }

  for (uint remaining_step_count = plan.max_step_count; remaining_step_count > 0;) {
    if (state == WORKER_IDLE) {
      if (remaining_seed_count == 0) {
        if (plan.mode == QUEUE_WORKER_PER_SEED) return;
        next_seed = (ulong)take_seed_batch(counters, scene) * plan.seeds_per_batch;
        if (next_seed >= plan.seed_count) {
          state = WORKER_RETIRED;
          break;
        }
        remaining_seed_count = min((ulong)plan.seeds_per_batch, plan.seed_count - next_seed);
      }
      --remaining_seed_count;
      if (start_particle(scene, next_seed++, &particle)) state = WORKER_BUSY;
    }
    const uint burst_step_count = min(remaining_step_count, (uint)QUEUE_BURST);
    uint step_count = 1;
    if (state == WORKER_BUSY) {
      bool is_alive;
      while ((is_alive = step_particle(scene, &particle)) && step_count < burst_step_count) ++step_count;
      if (!is_alive) {
        finish_particle(scene, &particle);
        state = WORKER_IDLE;
      }
    }
    // A GPU's workers run in lockstep, so all are charged the whole burst and stop together.
    remaining_step_count -= DEVICE_IS_CPU ? step_count : burst_step_count;
  }
  if (plan.mode == QUEUE_WORKER_PER_SEED) return;
  saved_states[index].particle = particle;
  saved_states[index].next_seed = next_seed;
  saved_states[index].remaining_seed_count = remaining_seed_count;
  saved_states[index].state = state;
  if (state == WORKER_RETIRED && IS_WORKER_LEADER) atomic_inc(&counters->retired_worker_count);
}
