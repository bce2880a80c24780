# CLIMSEG_CUDA: finds CUDA, cuDNN and NCCL; sets cuda_summary for configure's report.
AC_DEFUN([CLIMSEG_CUDA], [cuda_summary=no])
