/* Tells a program's own work from time whose length others decide. A rank that waits long is a victim and not
 * a culprit, and waiting differs a lot between equal runs. */
#ifndef EVT_ANALYSIS_PROFILE_WAITING_H
#define EVT_ANALYSIS_PROFILE_WAITING_H

#include "evt/trace.h"

enum activity {
    ACTIVITY_WORK,
    ACTIVITY_WAITING, /* for other ranks, threads or a GPU */
    ACTIVITY_SETUP,   /* MPI_Init and MPI_Finalize */
};

enum activity activity_of(const char *name, enum evt_class category);

#endif
