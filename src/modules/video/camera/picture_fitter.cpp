#include "modules/video/camera/picture_fitter.h"

#include <map>

#include "modules/video/av/image_operations.h"

namespace framelane::video {

Payload PictureFitter::fit(Payload picture) {
  if (const ImageFormat input = picture.image().format; input != input_) {
    chain_ = chain_for(input);
    input_ = input;
  }
  for (const ImageChain::Link& link : chain_.specialise(input_)) {
    Payload result = Payload::allocate(link.output, host_pool());
    link.operation->run(picture.image(), result.image());
    picture = std::move(result);
  }
  return picture;
}

ImageChain PictureFitter::chain_for(const ImageFormat& input) const {
  ImageChain chain;
  if (input.width != format_.width || input.height != format_.height) {
    const bool is_only_odd =
        input.width / 2 * 2 == format_.width && input.height / 2 * 2 == format_.height;
    const char* type = is_only_odd ? "Crop" : "Resize";
    std::map<std::string, Value> values{{"width", int64_t{format_.width}},
                                        {"height", int64_t{format_.height}}};
    if (!is_only_odd) values.emplace("mode", std::string("letterbox"));
    append(chain, "Convert",
           {{"accept", to_string(image_operation(type).pins.inputs[0].formats, ",")}});
    append(chain, type, values);
  }
  append(chain, "Convert",
         {{"format", std::string(to_string(format_.pixels))},
          {"matrix", std::string(to_string(format_.matrix))},
          {"range", std::string(to_string(format_.range))}});
  return chain;
}

}  // namespace framelane::video
