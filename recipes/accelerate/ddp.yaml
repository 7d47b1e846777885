# Data-parallel processes that each hold the whole model. On a machine without GPUs they train on its CPU.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
main_process_ip: 127.0.0.1
main_process_port: 29500
rdzv_backend: static
dynamo_backend: "no"
mixed_precision: "no"  # the recipe decides
