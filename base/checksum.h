/* The checksum of blocks: the sum, modulo 2^64, of a mix of each 64-bit word with its position.
 * A sum can be taken in any order, so a GPU computes it at the speed of its memory. For a fixed position the
 * mix is one-to-one, so a change within one word always shows. It guards against damage, not forgery. */
#ifndef RMD_CHECKSUM_H
#define RMD_CHECKSUM_H

#include "base/inline.h"

#include <stddef.h>
#include <stdint.h>

RMD_INLINE uint64_t rmd_checksum_term(uint64_t word, uint64_t position)
{
    uint64_t mixed = word + (position + 1) * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

/* `bytes` is a multiple of 8. */
uint64_t rmd_checksum(const void *data, size_t bytes);
/* The terms of a part whose first word has this position in the whole. */
uint64_t rmd_checksum_part(const void *data, size_t bytes, uint64_t first_position);

#endif
