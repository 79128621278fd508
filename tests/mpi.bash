# Starts MPI programs on shared memory and loopback only, also as root and with fewer CPUs than ranks.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm,pt2pt OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_odls_base_sigkill_timeout=0
export UCX_TLS=self,sm HYDRA_IFACE=lo HYDRA_LAUNCHER=fork
# hwloc's graphics plug-ins would look for displays.
export HWLOC_COMPONENTS=-gl,-opencl
# MPI libraries keep memory to the end, and a sanitized recorder is loaded ahead of the sanitizer.
export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0

# mpi_start FAMILY RANKS COMMAND...
mpi_start() {
    timeout 120 "$(command -v "mpirun.$1" || echo mpirun)" -np "$2" "${@:3}" </dev/null
}
