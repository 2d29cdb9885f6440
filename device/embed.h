/* For assembler files: EMBED puts a compiled GPU image into the program, as a read-only array.
 * In a build for the CPU alone the array is empty, and is never loaded. */
#include "config.h"

/* clang-format off */
#ifdef HAVE_CUDA
#define CONTENT(file) .incbin file
#else
#define CONTENT(file) .byte 0
#endif

#define EMBED(symbol, file) \
    .section .rodata; .balign 16; .global symbol; .type symbol, %object; symbol: CONTENT(file); \
    .size symbol, . - symbol; .section .note.GNU-stack, "", %progbits
