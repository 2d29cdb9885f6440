/* The work on one tile, which is compiled once for each vector width. */
#ifndef RMD_CPU_ISA_H
#define RMD_CPU_ISA_H

#include "md/cpu/observe.h"

enum {
    RMD_CPU_LIST_GRAIN = 16
}; /* the widest vector; list building reads and writes this far past its ends */

/* One thread's own memory. Pages that small tiles never touch cost nothing. */
typedef struct {
    union {
        _Alignas(64) float mixed[RMD_MAX_HALO + 1][4]; /* for steps: one load brings an atom */
        double precise[RMD_MAX_HALO + 1][4];
        float columns[3][RMD_MAX_HALO + 1 +
                         RMD_CPU_LIST_GRAIN]; /* for lists: one load brings a vector of them */
    } staged;
    uint16_t places[RMD_MAX_HALO_ROWS][RMD_MAX_TILE_BINS + 2 * RMD_FINE + 1];
    uint16_t found[RMD_MAX_HALO + 2 * RMD_CPU_LIST_GRAIN];
    rmd_observer observer;
} rmd_scratch;

typedef struct {
    const rmd_physics *physics;
    const rmd_slot *slot;
    const rmd_tile *tile;
    rmd_run runs[RMD_MAX_HALO_ROWS];
    rmd_stepper stepper;
    rmd_scratch *scratch;
    /* The rest is for steps. */
    rmd_law law;
    rmd_observer *observer; /* NULL when nothing is observed */
    rmd_bath_setting settings[RMD_MAX_THERMOSTATS];
    rmd_bath_tally tally;
} rmd_tile_work;

typedef struct {
    const char *name;
    /* Returns the length of the longest list. One that is longer than its room is not stored. */
    uint32_t (*list)(const rmd_tile_work *work);
    void (*step[2])(rmd_tile_work *work); /* by precision */
} rmd_isa;

extern const rmd_isa rmd_isa_portable, rmd_isa_avx2, rmd_isa_avx512;

/* The list of a tile's n-th atom. Its entries follow its head. */
static inline rmd_list_head *rmd_cpu_list(const rmd_tile_work *work, uint32_t n)
{
    size_t atom = (size_t)work->tile->first_group * RMD_GROUP + n;
    return (rmd_list_head *)((char *)work->slot->lists + atom * rmd_list_bytes(work->slot->list_room));
}

/* All that follows an atom's sums over its pairs. */
RMD_INLINE void rmd_cpu_finish_atom(rmd_tile_work *work, uint32_t index, const rmd_pair_sums *sums,
                                    bool plain)
{
    const rmd_physics *physics = work->physics;
    rmd_mover atom =
        rmd_push_atom(physics, &work->stepper, index, sums->force, plain, work->settings, &work->tally);
    if (work->observer) {
        rmd_mover seen = atom; /* so that the atom itself can stay in registers */
        rmd_observer_add(work->observer, &work->stepper, index, &seen, sums);
    }
    rmd_move_atom(physics, &work->stepper, index, &atom, plain, work->settings, &work->tally);
}

/* The same for any run and any law, compiled once. */
void rmd_cpu_finish_any_atom(rmd_tile_work *work, uint32_t index, const rmd_pair_sums *sums);

#endif
