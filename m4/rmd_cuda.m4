# RMD_CUDA: finds nvcc and the GPUs that it can compile for.
# Sets NVCC, NVCC_TARGETS, HAVE_CUDA (a macro and a conditional) and rmd_cuda_summary.
AC_DEFUN([RMD_CUDA], [
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [more flags for the CUDA compiler])
AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--without-cuda], [build for the CPU alone, even where there is an nvcc])])
AC_ARG_WITH([gpus],
    [AS_HELP_STRING([--with-gpus=LIST], [compute capabilities to compile for (default: "70 75 80 90 100 120")])],
    [], [with_gpus="70 75 80 90 100 120"])

AS_IF([test "$with_cuda" = no], [NVCC=],
      [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])])
AS_IF([test -n "$NVCC"], [
    rmd_known=`"$NVCC" --list-gpu-code` || AC_MSG_ERROR([$NVCC does not run])
    rmd_gpus=
    for rmd_gpu in $with_gpus; do
        if echo "$rmd_known" | grep -qx "sm_$rmd_gpu"; then
            NVCC_TARGETS="$NVCC_TARGETS -gencode=arch=compute_$rmd_gpu,code=sm_$rmd_gpu"
            rmd_gpus="$rmd_gpus sm_$rmd_gpu"
            rmd_newest=$rmd_gpu
        fi
    done
    AS_IF([test -z "$rmd_gpus"], [AC_MSG_ERROR([$NVCC compiles for none of: $with_gpus])])
    # The driver compiles this PTX for GPUs that are newer than the toolkit.
    NVCC_TARGETS="$NVCC_TARGETS -gencode=arch=compute_$rmd_newest,code=compute_$rmd_newest"
    AC_DEFINE([HAVE_CUDA], [1], [Define if the GPU kernels are built in.])
    rmd_cuda_summary="building for the CPU and for these GPUs:$rmd_gpus"
], [test "$with_cuda" = yes], [
    AC_MSG_ERROR([--with-cuda was given, but nvcc was not found])
], [test "$with_cuda" = no], [
    rmd_cuda_summary="building for the CPU only, as asked"
], [
    rmd_cuda_summary="nvcc was not found: building for the CPU only"
])
AC_SUBST([NVCC_TARGETS])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$NVCC"])
])
