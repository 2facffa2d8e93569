// Takes the place of libjbig in a bundle. Debian's libtiff links that library, which is under the
// GPL, for the rare TIFF files with JBIG compression. With this one they are refused instead.
//
// libtiff passes more arguments than are declared here, which C's calling convention allows.

namespace {

constexpr int kNotImplemented = 1;  // Anything but zero, which is success.

}  // namespace

extern "C" {

int jbg_dec_in() { return kNotImplemented; }
int jbg_newlen() { return kNotImplemented; }
const char* jbg_strerror() { return "this bundle leaves JBIG compression out"; }

// libtiff ignores the results of these once decoding has failed, and Framelane never encodes JBIG.
void jbg_dec_init() {}
void jbg_dec_free() {}
void jbg_dec_getimage() {}
void jbg_dec_getsize() {}
void jbg_enc_init() {}
void jbg_enc_out() {}
void jbg_enc_free() {}
}
