/* The case of a run, which for the service ringmd@NAME is found by that name. */
#ifndef RMD_INSTANCE_H
#define RMD_INSTANCE_H

#include "daemon/options.h"
#include "formats/case.h"

/* As rmd_case_load. With --instance the operand is the folder that holds NAME.ini, and the output directory
 * defaults to NAME. */
rmd_status rmd_instance_load_case(const rmd_options *options, rmd_case *c);

#endif
