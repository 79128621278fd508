/* Takes home folders out of text, for profiles that are shared or committed. */
#ifndef EVT_ANALYSIS_PROFILE_HOME_PATHS_H
#define EVT_ANALYSIS_PROFILE_HOME_PATHS_H

/* A copy in which every path into a home folder begins with "~" instead. A home folder is $HOME, /root, or a
 * folder in one that is named like /home, /gpfs/home1, /global/homes/a or /Users. The caller frees it. */
char *without_home_paths(const char *text);

#endif
