# The programs that are compiled for the built-in CPU device: each root file, with the options that the host
# passes to Device::load_kernel() on a CPU, in any order. {a,b} stands for one variant with each value.
thalweg_add_program(algorithms/drainage/ponding.cl)
thalweg_add_program(algorithms/landscape.cl)
thalweg_add_program(algorithms/screening.cl)
thalweg_add_program(algorithms/fields/flow_lengths.cl)
thalweg_add_program(algorithms/rays/light.cl
                    -DMEASURE=measure_{horizon_degrees,hidden_solid_angle,hidden_radiance,direct_sun})
thalweg_add_program(algorithms/rays/viewshed.cl)
thalweg_add_program(algorithms/streamlines/lines.cl)
thalweg_add_program(algorithms/streamlines/traced_fields.cl
                    -DPACKET_SIZE=16 -DPACKET_COUNT=4 -DTABLE_BITS=16 -DHAS_JITTER={0,1})
thalweg_add_program(algorithms/water/overland.cl -cl-denorms-are-zero -DVECTOR_WIDTH={1,16})
thalweg_add_program(algorithms/water/waves.cl
                    -cl-denorms-are-zero -DVECTOR_WIDTH={1,16} -DROWS_PER_ITEM=4 -DHAS_WIND_PATTERN={0,1})
