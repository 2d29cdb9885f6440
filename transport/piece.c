#include "transport/piece.h"

#include "base/inline.h"
#include "transport/transport.h"

enum { STRIPE_ALIGNMENT = 64 };

rmd_stripe rmd_stripe_of(uint64_t total, unsigned rail, unsigned rails)
{
    uint64_t width = total / rails / STRIPE_ALIGNMENT * STRIPE_ALIGNMENT;
    return (rmd_stripe){.begin = rail * width, .end = rail + 1 == rails ? total : (rail + 1) * width};
}

size_t rmd_stripe_chunk_bytes(rmd_stripe rest)
{
    return RMD_MIN(rest.end - rest.begin, (uint64_t)RMD_CHUNK_BYTES);
}

bool rmd_piece_fits(const rmd_piece *piece, size_t bytes, uint64_t taken, unsigned rail, unsigned rails)
{
    /* A send can end before its take does, but the next cannot end before its peek. */
    if (piece->block != taken + 1 && piece->block != taken + 2)
        return false;
    if (piece->kind == RMD_PIECE_LABEL)
        return rail == 0 && bytes == RMD_LABEL_BYTES;
    rmd_stripe stripe = rmd_stripe_of(piece->total, rail, rails);
    if (piece->kind != RMD_PIECE_CHUNK || piece->offset < stripe.begin || piece->offset >= stripe.end)
        return false;
    return (piece->offset - stripe.begin) % RMD_CHUNK_BYTES == 0 &&
           bytes == rmd_stripe_chunk_bytes((rmd_stripe){piece->offset, stripe.end});
}
