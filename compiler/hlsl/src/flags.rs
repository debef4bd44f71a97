//! Reads the flags of DXC that say how a source is to be understood.

use shaderkiln_ir::spv::ExecutionMode;

use crate::options::{BoundRegister, Layout, Options, Shift};

impl Options {
    /// Applies `flags`, which are separated by white space.
    pub fn apply_flags(&mut self, flags: &str) -> Result<(), String> {
        let mut words = flags.split_whitespace();
        while let Some(flag) = words.next() {
            self.apply_flag(flag, &mut words)?;
        }
        if !self.bound_registers.is_empty() && self.shifts.iter().any(|it| it.amount > 0) {
            return Err("`-fvk-bind-register` cannot be used with a shift".to_owned());
        }
        Ok(())
    }

    fn apply_flag<'t>(
        &mut self,
        flag: &str,
        rest: &mut impl Iterator<Item = &'t str>,
    ) -> Result<(), String> {
        let mut value = || {
            rest.next()
                .ok_or_else(|| format!("`{flag}` needs more values after it"))
        };
        let number = |text: &str| {
            text.parse::<u32>()
                .map_err(|_| format!("`{flag}` takes a number, not `{text}`"))
        };
        match flag {
            "-HV" => {
                let version = value()?;
                if !matches!(version, "2016" | "2017" | "2018" | "2021" | "202x") {
                    return Err(format!(
                        "HLSL {version} is not supported: -HV takes 2018, 2021 or 202x"
                    ));
                }
                self.is_2018 = version < "2021";
                self.has_typed_literals = version == "202x";
            }
            "-T" => {
                let profile = value()?;
                let model = profile
                    .split_once("_6_")
                    .and_then(|it| it.1.parse().ok())
                    .or(profile.contains("_5_").then_some(0));
                self.shader_model = Some(
                    model
                        .filter(|it| *it <= 8)
                        .ok_or_else(|| format!("the profile `{profile}` is not supported"))?,
                );
            }
            "-enable-16bit-types" => self.has_16_bit_types = true,
            "-Zpr" | "-Zpc" => self.row_major = flag == "-Zpr",
            "-Wno-conversion" => self.allows_truncation = true,
            "-fvk-use-dx-layout" => self.layout = Layout::DirectX,
            "-fvk-use-gl-layout" => self.layout = Layout::OpenGl,
            "-fvk-use-scalar-layout" => self.layout = Layout::Scalar,
            "-fvk-b-shift" | "-fvk-s-shift" | "-fvk-t-shift" | "-fvk-u-shift" => {
                let amount = number(value()?)?;
                let space = Some(value()?)
                    .filter(|it| *it != "all")
                    .map(number)
                    .transpose()?;
                self.shifts.push(Shift {
                    class: char::from(flag.as_bytes()["-fvk-".len()]),
                    space,
                    amount,
                });
            }
            "-fvk-auto-shift-bindings" => self.shifts_unregistered = true,
            "-fvk-bind-globals" => {
                self.globals_binding = Some((number(value()?)?, number(value()?)?))
            }
            "-fvk-bind-resource-heap" => {
                self.heap_bindings[0] = Some((number(value()?)?, number(value()?)?))
            }
            "-fvk-bind-sampler-heap" => {
                self.heap_bindings[1] = Some((number(value()?)?, number(value()?)?))
            }
            "-fvk-bind-counter-heap" => {
                self.heap_bindings[2] = Some((number(value()?)?, number(value()?)?))
            }
            "-fvk-bind-register" | "-vkbr" => {
                let register = value()?;
                let Some(digits) = register.strip_prefix(['b', 's', 't', 'u']) else {
                    return Err(format!(
                        "`{flag}` takes a register such as `t0`, not `{register}`"
                    ));
                };
                self.bound_registers.push(BoundRegister {
                    slot: (char::from(register.as_bytes()[0]), number(digits)?),
                    space: number(value()?)?,
                    binding: number(value()?)?,
                    set: number(value()?)?,
                });
            }
            "-denorm" => {
                self.denormals = match value()? {
                    "any" => None,
                    "preserve" => Some(ExecutionMode::DenormPreserve),
                    "ftz" => Some(ExecutionMode::DenormFlushToZero),
                    other => {
                        return Err(format!(
                            "`-denorm` takes any, preserve or ftz, not `{other}`"
                        ));
                    }
                }
            }
            "-fspv-use-legacy-buffer-matrix-order" => self.has_legacy_matrix_order = true,
            "-auto-binding-space" => self.default_set = number(value()?)?,
            "-fspv-reflect" => self.reflects = true,
            "-fspv-enable-maximal-reconvergence" => self.reconverges_maximally = true,
            "-fspv-flatten-resource-arrays" => self.flattens_arrays = true,
            "-fvk-invert-y" => self.invert_y = true,
            "-fvk-use-dx-position-w" => self.direct3d_position_w = true,
            "-fvk-support-nonzero-base-vertex" => self.relative_vertex_id = true,
            "-fvk-support-nonzero-base-instance" => self.relative_instance_id = true,
            "-fvk-stage-io-order=alpha" | "-fvk-stage-io-order=decl" => {
                self.sorts_locations = flag.ends_with("alpha")
            }
            "-fspv-use-unknown-image-format" => self.unknown_image_formats = true,
            _ => match flag.split_once('=') {
                Some(("-fspv-entrypoint-name", name)) => {
                    self.exported_name = Some(name.to_owned()).filter(|it| !it.is_empty())
                }
                Some(("-fspv-extension", name)) if name == "KHR" || name.starts_with("SPV_") => {
                    self.extensions.push(name.to_owned())
                }
                Some(("-fspv-extension", _)) => return Err(format!("`{flag}` names no extension")),
                _ => return Err(format!("DXC's flag `{flag}` is not supported")),
            },
        }
        Ok(())
    }
}
