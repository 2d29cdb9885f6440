#include "device/embed.h"

EMBED(rmd_md_image, "md/cuda/kernels.fatbin")
