/* flagfall learn */
#include "cli/cli.h"

ff_status ff_cli_learn(G_GNUC_UNUSED char **arguments, ff_error *error) {
    return FF_FAIL(error, FF_BAD_USAGE, "'learn' is not built yet");
}
