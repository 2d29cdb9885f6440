#include "device/embed.h"

EMBED(rmd_transfer_image, "device/transfer.fatbin")
