// A minimal client of the queue. Collatz sequences have irregular lengths, which the host can verify.
#include "common/grid.cl"

typedef struct {
  ulong seed, value;
  uint steps;
} Particle;

typedef struct {
  global uint* steps;
} Scene;

INLINE bool start_particle(Scene* scene, ulong seed, Particle* particle) {
  *particle = (Particle){seed, seed, 0};
  return seed > 1;
}

INLINE bool step_particle(Scene* scene, Particle* particle) {
  particle->value = particle->value % 2 ? 3 * particle->value + 1 : particle->value / 2;
  ++particle->steps;
  return particle->value != 1;
}

// The step count is added, not stored, so that a seed that runs twice gives a wrong result.
INLINE void finish_particle(Scene* scene, Particle* particle) {
  atomic_add(&scene->steps[particle->seed], particle->steps);
}

#include "execution/queue.cl"

kernel void count_collatz_steps(QUEUE_PARAMETERS, global uint* steps) {
  Scene scene = {steps};
  run_worker(QUEUE_ARGUMENTS, &scene);
}
