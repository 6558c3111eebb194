# shellcheck shell=sh
# Where Vulkan's loader would look for Mesa's overlay layer.

has_overlay_layer() (
	IFS=:
	for dir in $VK_LAYER_PATH $VK_ADD_LAYER_PATH; do
		[ ! -e "$dir/VkLayer_MESA_overlay.json" ] || exit 0
	done
	[ -z "$VK_LAYER_PATH" ] || exit 1
	for dir in ${XDG_DATA_DIRS:-/usr/local/share:/usr/share} /etc "$HOME/.local/share"; do
		[ ! -e "$dir/vulkan/explicit_layer.d/VkLayer_MESA_overlay.json" ] || exit 0
	done
	exit 1
)
