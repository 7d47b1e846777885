# DeepSpeed ZeRO 2: gradients and the optimiser's state are split between the processes.
compute_environment: LOCAL_MACHINE
distributed_type: DEEPSPEED
num_machines: 1
num_processes: 2
main_process_ip: 127.0.0.1
main_process_port: 29500
rdzv_backend: static
dynamo_backend: "no"
mixed_precision: "no"  # the recipe decides
deepspeed_config:
  zero_stage: 2
  zero3_init_flag: false
  deepspeed_multinode_launcher: standard
